import io
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from koelmo.formats.outputs.xlsx import XlsxWriter
from tests.formats.outputs.helpers import written


def rows_in(path):
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    return [row[1:] for row in book.get_sheet_by_index(0, load_merged_cells=False).to_python()]


def test_text_stays_text(tmp_path):
    texts = ["007", "-3", "=1+1", "{=A1}", "#N/A", "https://example.org", "2024-01-02", " 가\n나 "]
    texts += ["<r><t>markup</t></r>", "\0\x08\x1b\r\ufffe", "_x0041_"]
    path = written(XlsxWriter, tmp_path, texts, name="=heading")
    assert rows_in(path) == [[text] for text in ["=heading", *texts]]
    sheet = openpyxl.load_workbook(io.BytesIO(path.read_bytes())).active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["B"]} == {("s", None)}


def test_a_value_keeps_its_type_unless_excel_would_change_it(tmp_path):
    same = [-3, 10**15 - 1, 0.25, True, date(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5)]
    as_text = [10**15 + 1, 10**30, Decimal("0.12345678901234567"), float("inf"), date(1850, 1, 2)]
    as_text += [datetime(2024, 1, 2, tzinfo=UTC), datetime(2024, 1, 2, 3, 4, 5, 6)]
    _, *rows = rows_in(written(XlsxWriter, tmp_path, same + as_text))
    assert [cell for [cell] in rows] == [*same, *map(str, as_text)]


@pytest.mark.parametrize("text", ["가" * 32_768, "🙂" * 16_384], ids=["Hangul", "two code units"])
def test_a_text_too_long_for_a_cell_continues_in_further_columns(tmp_path, caplog, text):
    headings, long, longest_that_fits = rows_in(written(XlsxWriter, tmp_path, [text, text[:-1]]))
    assert headings[:2] == ["value", "value (2)"]
    assert ("".join(long), longest_that_fits[0]) == (text, text[:-1])
    assert "too long for one cell" in caplog.text
