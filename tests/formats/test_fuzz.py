"""Whatever is written is read back, and damage gives a `FileError` that names the file."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Reading, text_column
from koelmo.formats.searched_texts import SearchedTexts
from koelmo.formats.tables import read_rows
from tests.formats.helpers import texts_of

FRAGMENTS = [
    *(
        "상에 놨다",
        "#맛집 ",
        "똠방각하",
        "銀行",
        "ㅋㅋㅠ",
        "\u1112\u1161\u11ab",
        "\u11ab",
        "\u3164",
    ),
    *("👨‍👩‍👧", "🇰🇷", "\ufe0f", "\u200b", "\u2028", "\x85", "\0", "\x0b\x0c", "\x1a", "\x1b[31m"),
    *("\n", "\t", " ", ",", ";", "|", '"', "'", "\\", "=", "007", "text", "_x0041_", "<b>&amp;"),
]
TEXTS = st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join), min_size=1)
NAMES = ["a.csv", "a.tsv", "a.jsonl", "a.json", "a.parquet", "a.xlsx"]


def write(path, texts):
    rows = [{"id": number, "text": text} for number, text in enumerate(texts)]
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["id", *range(len(texts))])
            sheet.write_column(0, 1, ["text", *texts])
    elif path.suffix == ".json":
        path.write_bytes(json.dumps(rows, ensure_ascii=False).encode())
    elif path.suffix == ".jsonl":
        path.write_bytes("\n".join(json.dumps(r, ensure_ascii=False) for r in rows).encode())
    else:
        dialect = "excel" if path.suffix == ".csv" else "excel-tab"
        csv.writer(lines := io.StringIO(), dialect).writerows([("id", "text"), *enumerate(texts)])
        path.write_bytes(lines.getvalue().encode())
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", NAMES)
@given(texts=TEXTS)
def test_any_text_is_read_back(folder, name, texts):
    path = write(folder / name, texts)
    encoding = "utf-8" if "\0" in "".join(texts) else None  # a short file with NULs may be UTF-16
    assert texts_of(path, encoding=encoding) == texts
    searched = SearchedTexts([path], reading=Reading(encoding=encoding))
    found = [(row.row, row.text) for row in searched if row.column == "text"]
    assert found == [(row, text) for row, text in enumerate(texts) if text.strip()]


@pytest.mark.parametrize("name", NAMES)
@given(texts=TEXTS, place=st.floats(0, 1), lost=st.integers(0, 30), junk=st.binary(max_size=3))
def test_damage_never_crashes_a_reader(folder, name, texts, place, lost, junk):
    content = (path := write(folder / name, texts)).read_bytes()
    at = int(place * len(content))
    path.write_bytes(content[:at] + junk + content[at + lost % 2 * len(junk) + lost // 16 :])
    try:
        list(read_rows(path, [text_column(None)], Reading()))
    except FileError as error:
        assert name in str(error)  # noqa: PT017 (some damage is harmless)
    list(SearchedTexts([path]))
