"""A finished output's record of the job that wrote it, by which --resume recognises the output."""

import hashlib
import json
from pathlib import Path
from typing import Any

import h5py
import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.atomic import write_atomically
from koelmo.service.batch.journal import remove
from koelmo.service.batch.request import OutputFormat

PARTS = "part-*.parquet"
_CHECKSUM = "output_sha256"


def sidecar(output: Path) -> Path:
    """The file beside an output that holds its record, if the output has no room for one."""
    return output.with_name(output.name + ".json")


def holds_own_record(kind: OutputFormat, *, has_vectors: bool) -> bool:
    return kind in ("parquet", "hdf5") or (kind == "jsonl" and has_vectors)


def publish(finished: Path, output: Path, record: dict[str, Any] | None) -> None:
    """Gives the finished work the output's name. `record` is for a sidecar, if it needs one."""
    if record is not None:
        # Written before the old output is removed, so that a full disk loses nothing.
        content = json.dumps(record | {_CHECKSUM: _checksum(finished)}, indent=2).encode()
        write_atomically(staged := sidecar(finished), content)
        remove(output)  # an old output must never stand beside the new record
        staged.replace(sidecar(output))
    if finished.is_dir() or output.is_dir():
        remove(output)
    finished.replace(output)


def recorded_job(output: Path, kind: OutputFormat, *, has_vectors: bool) -> dict[str, Any] | None:
    """None if koelmo did not write the output."""
    try:
        if not holds_own_record(kind, has_vectors=has_vectors):
            record = dict(read_sidecar(output) or {})
            # The first release's sidecars have no checksum.
            if _CHECKSUM in record and record.pop(_CHECKSUM) != _checksum(output):
                return None
        elif kind == "parquet":
            file = min(output.glob(PARTS)) if output.is_dir() else output
            record = json.loads(pq.read_schema(file).metadata[b"koelmo"])
        elif kind == "hdf5":
            with h5py.File(output) as opened:
                record = json.loads(opened.attrs["koelmo"])
        else:
            with output.open("rb") as stream:
                record = json.loads(stream.readline())["koelmo"]
        return _if_a_record(record)
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        return None


def read_sidecar(output: Path) -> dict[str, Any] | None:
    """None if there is none, or if koelmo did not write it."""
    try:
        return _if_a_record(json.loads(sidecar(output).read_bytes()))
    except (OSError, ValueError):
        return None


def _if_a_record(value: Any) -> dict[str, Any] | None:
    return value if isinstance(value, dict) and {"input", "options"} <= value.keys() else None


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
