"""A table with a column of each kind of Arrow type that Parquet stores."""

import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa


def every_type():
    times = pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns"))
    uuids = pa.array([uuid.UUID(int=7).bytes, None], pa.uuid())
    words = pa.array(["가", None]).dictionary_encode()
    grades = pa.DictionaryArray.from_arrays(
        pa.array([1, None], pa.int8()), ["low", "high"], ordered=True
    )
    columns = {
        "time": times,
        "zoned": times.cast(pa.timestamp("ns", "Asia/Seoul")),
        "far_future": pa.array([2**50, None], pa.timestamp("ms")),
        "duration": pa.array([-1, None], pa.duration("ns")),
        "time_of_day": pa.array([1, None], pa.time64("ns")),
        "decimal": pa.array([Decimal("1" * 40 + ".50"), None], pa.decimal256(50, 2)),
        "dictionary": words,
        "ordered": grades,
        "uuid": uuids,
        "json": pa.array(['{"a": 1}', None], pa.json_()),
        "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 2, 2))),
        "list": pa.ListArray.from_arrays([0, 2, 2], uuids),
        "struct": pa.StructArray.from_arrays([times, uuids, words], ["a", "b", "c"]),
        "map": pa.MapArray.from_arrays([0, 2, 2], ["a", "b"], times),
        "half": pa.array(np.array([1.5, 2], np.float16)),
        "view": pa.array(["가", None], pa.string_view()),
        "nulls": pa.nulls(2),
        "bytes": pa.array([b"\xff", None]),
        "unsigned": pa.array([2**64 - 1, None], pa.uint64()),
    }
    return pa.table({"text": ["은행에 갔다", "배"], **columns})
