import json

import h5py
import pyarrow.parquet as pq

LINES = ["그는 은행에 갔다", "", "/", ".", "그는 은행에 갔다", "   ", "🙂 배"]


OUTPUTS = [
    ("out.parquet", []),
    ("out.jsonl", []),
    ("out.h5", []),
    ("out.npy", ["--pooling", "mean"]),
]


def rows_of(path):
    if path.endswith(".jsonl"):
        with open(path, "rb") as lines:  # noqa: PTH123
            return list(map(json.loads, lines))
    return pq.read_table(path).to_pylist()


def content(path):
    if path.suffix != ".h5":
        return path.read_bytes()
    with h5py.File(path) as file:
        return {name: file[name][()].tolist() for name in file}
