"""What a finished output says about the job that wrote it."""

import json
from pathlib import Path
from typing import Any

import h5py
import pyarrow as pa
import pyarrow.parquet as pq

from koelmo.service.batch.request import OutputFormat

PARTS = "part-*.parquet"


def sidecar(output: Path) -> Path:
    return output.with_name(output.name + ".json")


def recorded_job(output: Path, kind: OutputFormat) -> dict[str, Any] | None:
    """None if koelmo did not write it."""
    try:
        if kind == "parquet":
            file = min(output.glob(PARTS)) if output.is_dir() else output
            about = json.loads(pq.read_schema(file).metadata[b"koelmo"])
        elif kind == "hdf5":
            with h5py.File(output) as opened:
                about = json.loads(opened.attrs["koelmo"])
        elif kind == "jsonl":
            with output.open("rb") as stream:
                about = json.loads(stream.readline())["koelmo"]
        else:
            about = json.loads(sidecar(output).read_bytes())
        return dict(about) if "options" in about else None
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        return None
