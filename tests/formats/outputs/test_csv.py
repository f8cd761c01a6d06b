import codecs
import csv
from decimal import Decimal

import pytest

from koelmo.formats.outputs.csv import CsvWriter
from tests.formats.outputs.helpers import written

FORMULAS = [
    "=1+1",
    "+82-10-1234",
    "-1+1",
    "-_-",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    " =1",
    "＝1+1",
    "-3\n=1",
]
TEXTS = [
    "-3",
    "+1.5",
    "-1e-5",
    "-1,200",
    "-3%",
    "-",
    "007",
    "1" * 30,
    "'=1",
    'a,"b"\r\nc',
    "\0\x1b한",
]


def column_of(path):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return [row[1] for row in csv.reader(lines)]


def test_only_what_a_spreadsheet_would_run_gets_an_apostrophe(tmp_path):
    path = written(CsvWriter, tmp_path, FORMULAS + TEXTS, name="=heading")
    assert column_of(path) == ["'=heading", *(f"'{text}" for text in FORMULAS), *TEXTS]
    assert path.read_bytes().startswith(codecs.BOM_UTF8)


@pytest.mark.parametrize(
    ("value", "field"),
    [(-3, "-3"), (-1e-7, "-1e-07"), (Decimal("-1.50"), "-1.50"), (None, ""), (["가"], '["가"]')],
)
def test_other_values_are_written_as_they_came(tmp_path, value, field):
    assert column_of(written(CsvWriter, tmp_path, [value]))[1] == field


@pytest.mark.parametrize("unit", ["가", "🙂", '=1+1, "배"\n', "-007 a"])
def test_a_text_too_long_for_a_cell_continues_in_further_columns(tmp_path, unit):
    path = written(CsvWriter, tmp_path, ["짧다", text := "글" + unit * 40_000])
    with path.open(encoding="utf-8-sig", newline="") as lines:
        headings, short, long = csv.reader(lines)
    assert headings[:3] == ["row", "value", "value (2)"]
    assert len(headings) == len(short) == len(long)
    assert ("".join(short[1:]), "".join(long[1:])) == ("짧다", text)
    assert max(len(cell.encode("utf-16-le")) for cell in long) <= 2 * 32_767
    assert not any(cell.startswith(("=", "+", "-")) for cell in long)
