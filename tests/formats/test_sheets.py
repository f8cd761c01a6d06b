import zipfile

import openpyxl
import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Reading, label_column, text_column
from koelmo.formats.tables import read_rows
from tests.formats.helpers import texts_of


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_hidden_sheet_is_read_only_when_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", shown=[["text"], ["가"]], hidden=[["text"], ["나"]])
    assert (texts_of(path), texts_of(path, sheet="Hidden")) == (["가"], ["나"])


@pytest.mark.parametrize(
    "sheets",
    [{"a": [["text"], ["가"]], "b": [["text"], ["나"]]}, {"a": [], "hidden": [["text"], ["나"]]}],
)
def test_an_unclear_sheet_must_be_named(tmp_path, sheets):
    with pytest.raises(FileError, match="--sheet: 'a'"):
        texts_of(workbook(tmp_path / "a.xlsx", **sheets))


def test_a_cell_with_no_value_is_a_fault_unless_it_is_only_kept(tmp_path):
    table = [
        ["text", "label", "note"],
        ["가", 1, "#N/A"],
        ["#N/A", 1],
        ["나", "#REF!"],
        ["=_= 지루"],
    ]
    path = workbook(tmp_path / "a.xlsx", empty=[], data=[[None, *row] for row in table])
    columns = [text_column(None), label_column(None), Column("--keep", "note")]
    good, *bad = read_rows(path, columns, Reading())
    assert (good.values, good.fault) == (["가", 1, "#N/A"], None)
    for row, line, shown in zip(bad, [3, 4, 5], ["#N/A", "#REF!", "=_= 지루"], strict=True):
        assert (row.line, shown in row.fault) == (line, True)


@pytest.mark.parametrize(
    ("saved", "value", "faulty"),
    [
        ('<c r="A2" t="str"><f>B2</f><v>가</v></c>', "가", False),
        ('<c r="A2" t="str"><f>B2</f><v></v></c>', None, False),
        ('<c r="A2"><f>_= 지루</f><v>0</v></c>', None, True),  # as XlsxWriter saves it
    ],
)
def test_a_formula_gives_its_saved_result(tmp_path, saved, value, faulty):
    source = workbook(tmp_path / "source.xlsx", data=[["text", "n"], ["=B2", 1]])
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            head, found, tail = old.read(name).decode().partition('<c r="A2">')
            new.writestr(name, head + (found and saved + tail.partition("</c>")[2]))
    [row] = read_rows(tmp_path / "a.xlsx", [text_column(None)], Reading())
    assert (row.values, bool(row.fault)) == ([value], faulty)
