import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.formats.rows import Reading, text_column
from koelmo.formats.tables import read_rows
from tests.formats.helpers import ENCODINGS, TABLE, TEXTS, texts_of
from tests.samples import write_lines


def delimited(rows, separator=",", end="\n"):
    csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator=end).writerows(rows)
    return stream.getvalue()


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", [[], [["2026년 리뷰 모음"], []]])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, encoding, separator, title):
    path = tmp_path / "표.CSV"
    path.write_bytes(delimited(title + TABLE, separator, "\r\n").encode(encoding))
    assert texts_of(path) == TEXTS


@given(st.lists(st.text('가a ,;"\n\t', max_size=6), min_size=1, max_size=5), st.sampled_from(",;"))
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(delimited([["id", "text"], *enumerate(texts)], separator).encode())
    assert texts_of(path) == texts


def test_stray_quotation_marks_in_a_tsv_are_text(tmp_path):
    texts = ['"최고다', "그냥 그래", '끝"', '"인용" 뒤']
    lines = ["id\tdocument\tlabel", *(f"{n}\t{text}\t1" for n, text in enumerate(texts))]
    assert texts_of(write_lines(tmp_path / "ratings.txt", lines), "document") == texts


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        (["text\tn", '"좋다\t1', '끝"\t2', '""응""\t3'], ['"좋다', '끝"', '""응""']),
        (["text\tn", '"좋다\t1', '끝"\t2', '아 ""응""\t3'], ['"좋다', '끝"', '아 ""응""']),
        (["text\tn", '"인용"\t1'], ['"인용"']),
        (["text\tn", '"좋다, 정말"\t1'], ["좋다, 정말"]),
        (["text", '"좋다', '정말"', "싫다"], ["좋다\n정말", "싫다"]),
    ],
)
def test_a_tsv_is_quoted_only_as_a_writer_would_quote_it(tmp_path, lines, texts):
    assert texts_of(write_lines(tmp_path / "a.tsv", lines)) == texts


def test_an_unquoted_line_break_is_a_fault_and_a_missing_last_field_is_not(tmp_path):
    lines = ["id,text,label", "1,좋다", "정말,1", "2,싫다,0", "3,그냥", "4,최고,1"]
    rows = read_rows(write_lines(tmp_path / "a.csv", lines), [text_column(None)], Reading())
    assert [row.line for row in rows if row.fault] == [3]


def test_a_space_after_each_separator_is_not_text(tmp_path):
    lines = ["id, text, label", '1, "좋다, 정말", 1', "2, 싫다, 0"]
    assert texts_of(write_lines(tmp_path / "a.csv", lines)) == ["좋다, 정말", "싫다"]
