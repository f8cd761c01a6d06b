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


@pytest.mark.parametrize(
    ("number", "number_format", "value"),
    [
        (42, "00000", "00042"),
        (123456, "00000", "123456"),
        (1012345678, r"000\-0000\-0000", "010-1234-5678"),
        (7, '"A-"000', "A-007"),
        (212345678, r"[<=9999999]###\-####;\(0#\)\ ####\-####", "(02) 1234-5678"),
        (1234567, r"[<=9999999]###\-####;\(0#\)\ ####\-####", "123-4567"),
        (1200, '#,##0"원"', 1200),
        (3, "0.000", 3),
        (3, "0_);[Red]\\(0\\)", 3),
        (0.5, "00", 0.5),
    ],
)
def test_a_code_is_read_as_shown_and_an_amount_as_a_number(tmp_path, number, number_format, value):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=[["text", "id"], ["가"]]))
    book.active.cell(2, 2, number).number_format = number_format
    book.save(path := tmp_path / "a.xlsx")
    [row] = read_rows(path, [text_column(None), Column("--keep", "id")], Reading())
    assert row.values == ["가", value]


@pytest.mark.parametrize("stray", ["XFD1048576", "A1048576", "XFD1", "AZ2", "C300"])
@pytest.mark.parametrize("value", ["메모", "#N/A"])
def test_a_stray_cell_is_named_and_left_out(tmp_path, caplog, stray, value):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=[["글"], ["가"], [], ["나"]]))
    book.active[stray] = value
    book.save(tmp_path / "a.xlsx")
    assert texts_of(tmp_path / "a.xlsx") == ["가", "", "나"]
    assert f"left out {stray}" in caplog.text


def test_a_table_may_lie_anywhere_and_have_gaps(tmp_path):
    rows = [["id", *[None] * 30, "text"], [1, *[None] * 30, "가"], *[[]] * 99, [*[None] * 31, "나"]]
    path = workbook(tmp_path / "a.xlsx", data=[*[[]] * 200, *rows])
    assert texts_of(path) == ["가", *[""] * 99, "나"]
