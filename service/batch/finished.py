"""A finished output's record of the job that wrote it, by which --resume recognises the output."""

import hashlib
import json
import re
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeVar, cast

import h5py
import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.formats.atomic import write_atomically
from koelmo.formats.s3 import REQUESTS_AT_ONCE, Location, S3Path
from koelmo.service.batch.journal import remove
from koelmo.service.batch.request import OutputFormat

PART = re.compile(r"part-([0-9]{12})\.(parquet|jsonl)$")  # the number is its first row
MARKER = "_SUCCESS"  # as Hadoop and Spark name it
_CHECKSUM = "output_sha256"

AnyLocation = TypeVar("AnyLocation", bound=Location)


def sidecar(output: AnyLocation) -> AnyLocation:
    """The file beside an output that holds its record, if the output has no room for one."""
    return cast(AnyLocation, output.with_name(output.name + ".json"))


def holds_own_record(kind: OutputFormat, *, has_vectors: bool) -> bool:
    return kind in ("parquet", "hdf5") or (kind == "jsonl" and has_vectors)


def publish(finished: Location, output: Location, record: dict[str, Any] | None) -> None:
    """Gives the finished work the output's name. `record` is for a sidecar, if it needs one."""
    if isinstance(output, S3Path):
        _copy_and_mark(cast(S3Path, finished), output, record)
        return
    assert isinstance(finished, Path)
    if record is not None:
        # Written before the old output is removed, so that a full disk loses nothing.
        content = json.dumps(record | {_CHECKSUM: _checksum(finished)}, indent=2).encode()
        write_atomically(staged := sidecar(finished), content)
        remove(output)  # an old output must never stand beside the new record
        staged.replace(sidecar(output))
    if finished.is_dir() or output.is_dir():
        remove(output)
    finished.replace(output)


def _copy_and_mark(parts: S3Path, output: S3Path, record: dict[str, Any] | None) -> None:
    """A store cannot rename. Its output counts as whole only while it has the marker."""
    remove(output / MARKER)
    remove(output)
    with ThreadPool(REQUESTS_AT_ONCE) as pool:
        pool.map(lambda part: part.copy_to(output / part.name), parts.iterdir())
    if record is not None:
        sidecar(output).write_bytes(json.dumps(record, indent=2).encode())
    (output / MARKER).touch()


def recorded_job(
    output: Location, kind: OutputFormat, *, has_vectors: bool
) -> dict[str, Any] | None:
    """None if koelmo did not write the output."""
    if isinstance(output, S3Path) and not (output / MARKER).exists():
        return None
    file = output / f"part-{0:012}.{kind}" if output.is_dir() else output
    try:
        if not holds_own_record(kind, has_vectors=has_vectors):
            record = dict(read_sidecar(output) or {})
            # A store's sidecars, and the first release's, have no checksum.
            if _CHECKSUM in record and record.pop(_CHECKSUM) != _checksum(cast(Path, output)):
                return None
        elif kind == "parquet":
            with file.open("rb") as stream:
                record = json.loads(pq.read_schema(stream).metadata[b"koelmo"])
        elif kind == "hdf5":
            with h5py.File(output) as opened:
                record = json.loads(opened.attrs["koelmo"])
        else:
            with file.open("rb") as stream:
                record = json.loads(stream.readline())["koelmo"]
        return _if_a_record(record)
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        return None


def read_sidecar(output: Location) -> dict[str, Any] | None:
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
