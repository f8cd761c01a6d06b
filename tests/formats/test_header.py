import unicodedata

import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Reading, text_column
from koelmo.formats.tables import read_rows
from tests.formats.helpers import texts_of
from tests.samples import write_lines


def test_a_header_matches_in_any_case_or_composition(tmp_path):
    header = unicodedata.normalize("NFD", "의견")
    path = write_lines(tmp_path / "a.csv", [f" ID ,{header}", "007,좋다"])
    [row] = read_rows(path, [text_column("의견"), Column("--keep", "id")], Reading())
    assert row.values == ["좋다", "007"]


def test_an_unclear_column_lists_the_choices(tmp_path):
    with pytest.raises(FileError, match=r"--column.*'질문', '답'"):
        texts_of(write_lines(tmp_path / "a.csv", ["질문,답", "가,나"]))


def test_a_usual_name_in_a_title_or_a_cell_is_no_header(tmp_path):
    lines = ["분석 자료,,", "내용,상반기,", "", "id,리뷰,유형", "1,좋다,후기", "", "2,싫다,후기"]
    assert texts_of(write_lines(tmp_path / "a.csv", lines)) == ["좋다", "", "싫다"]
    with pytest.raises(FileError, match="'질문', '유형'"):
        texts_of(write_lines(tmp_path / "a.csv", ["질문,유형", "좋네요,후기", "왜요,환불"]))


def test_a_lone_unusual_heading_is_pointed_out(tmp_path, caplog):
    assert texts_of(write_lines(tmp_path / "a.csv", ["의견", "별로다"])) == ["별로다"]
    assert "--no-header" in caplog.text


def test_the_header_of_a_concatenated_file_is_not_a_text(tmp_path, caplog):
    path = write_lines(tmp_path / "a.csv", ["text,label", "좋다,1", "text,label", "싫다,0"])
    assert texts_of(path) == ["좋다", "", "싫다"]
    assert "header comes again" in caplog.text
