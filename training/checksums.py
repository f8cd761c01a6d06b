"""The files of a run carry checksums, so that a damaged one is refused and never misread.

The first release wrote none. Its files are read without the check.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from koelmo.formats.atomic import write_atomically
from koelmo.training.errors import DamagedFileError, TrainingError

CHECKSUM = "sha256"

Arrays = Mapping[str, NDArray[Any]]


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    stored = {**content, CHECKSUM: json_checksum(content)}
    write_atomically(path, json.dumps(stored, indent=2).encode())


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise DamagedFileError(path, "it is not valid JSON") from error
    if CHECKSUM in content:
        check(path, content.pop(CHECKSUM), json_checksum(content))
    return content


def write_arrays(path: Path, arrays: Arrays, metadata: Mapping[str, str]) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    stored = {**metadata, CHECKSUM: _arrays_checksum(arrays, metadata)}
    write_atomically(path, safetensors.numpy.save(arrays, stored))


def read_arrays(path: Path) -> tuple[Arrays, dict[str, str]]:
    """A safetensors file's arrays and metadata. The metadata holds `CHECKSUM` if it was checked."""
    try:
        with safetensors.safe_open(path, "np") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise DamagedFileError(path, str(error)) from error
    if CHECKSUM in metadata:
        check(path, metadata[CHECKSUM], _arrays_checksum(arrays, metadata))
    return arrays, metadata


def check(path: Path, recorded: str, actual: str) -> None:
    if recorded != actual:
        raise DamagedFileError(path, "it does not match its checksum")


def check_version(path: Path, version: object, newest: int) -> None:
    if version not in range(1, newest + 1):
        raise TrainingError(
            f"{path} has format version {version}, and this koelmo reads up to version {newest}. "
            "Upgrade koelmo."
        )


def json_checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def file_checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _arrays_checksum(arrays: Arrays, metadata: Mapping[str, str]) -> str:
    described = {
        name: [array.dtype.name, array.shape, hashlib.sha256(array.data).hexdigest()]
        for name, array in arrays.items()
    }
    return json_checksum([described, {k: v for k, v in metadata.items() if k != CHECKSUM}])
