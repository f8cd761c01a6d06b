import decimal
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from koelmo.formats.rows import Column, Reading, as_plain, as_text, text_column
from koelmo.formats.tables import read_rows

NANOSECONDS = pa.timestamp("ns")
MOMENT, SHOWN = 1_000_000_001, "1970-01-01 00:00:01.000000001"


def kept(tmp_path, array):
    pq.write_table(pa.table({"text": ["가"] * len(array), "x": array}), tmp_path / "a.parquet")
    rows = read_rows(tmp_path / "a.parquet", [text_column(None), Column("--keep", "x")], Reading())
    return [row.values[1] for row in rows]


@pytest.mark.parametrize(
    ("value", "type_", "plain"),
    [
        (MOMENT, NANOSECONDS, SHOWN),
        (10**9, NANOSECONDS, "1970-01-01 00:00:01"),
        (MOMENT, pa.timestamp("ns", "UTC"), SHOWN + "Z"),
        (10**6, pa.timestamp("us", "No/Where"), "1970-01-01 00:00:01.000000Z"),
        (MOMENT, pa.time64("ns"), "00:00:01.000000001"),
        (MOMENT, pa.duration("ns"), "1000000001 ns"),
        (3_000_000, pa.date32(), "10183-09-21"),
        ([MOMENT, None], pa.list_(NANOSECONDS), [SHOWN, None]),
        (
            {"at": MOMENT, "n": 1},
            pa.struct({"at": NANOSECONDS, "n": pa.int8()}),
            {"at": SHOWN, "n": 1},
        ),
        ([("a", MOMENT)], pa.map_(pa.string(), NANOSECONDS), [["a", SHOWN]]),
        (b"\0" * 16, pa.uuid(), "00000000-0000-0000-0000-000000000000"),
    ],
)
def test_a_value_that_python_cannot_hold_loses_nothing(tmp_path, value, type_, plain):
    array = pa.array([value, None], type_)
    values = kept(tmp_path, array)
    assert pa.array(values, type_).equals(array)
    assert json.loads(json.dumps(list(map(as_plain, values)))) == [plain, None]


def test_ordered_categories_stay_scalars_that_know_their_order(tmp_path):
    [value] = kept(tmp_path, pa.DictionaryArray.from_arrays([1], ["low", "high"], ordered=True))
    assert (as_plain(value), value.dictionary.to_pylist()) == ("high", ["low", "high"])


def test_other_values_are_pythons_own(tmp_path):
    assert kept(tmp_path, pa.array([decimal.Decimal("1.10")])) == [decimal.Decimal("1.10")]
    assert as_text(*kept(tmp_path, pa.array([float("nan")]))) == ""


def test_a_list_is_not_a_text(tmp_path):
    pq.write_table(pa.table({"text": [["가"]]}), tmp_path / "a.parquet")
    [row] = read_rows(tmp_path / "a.parquet", [text_column(None)], Reading())
    assert (row.values, row.fault) == ([None], "its text is a list, not a string")
