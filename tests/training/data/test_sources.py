import pytest

from koelmo.training.data.sources import find_sources
from koelmo.training.errors import TrainingError
from tests.samples import write_lines


def test_a_table_gives_its_texts_alone(tmp_path):
    table = write_lines(tmp_path / "a.csv", ["id;의견", '1;"좋다', '정말"', "", "2;싫다"], "cp949")
    [source] = find_sources([table], {}, column="의견")
    assert list(source.lines()) == ["좋다", "정말", "싫다"]


def lines_of(*paths, column=None):
    return [list(source.lines()) for source in find_sources(paths, {}, column=column)]


def test_a_named_column_applies_to_tables_only(tmp_path):
    paths = [
        write_lines(tmp_path / "a.txt", ["첫 줄, 그리고", "Q", "끝"]),
        write_lines(tmp_path / "b.csv", ["Q,A", "왜요,그냥요"]),
        write_lines(tmp_path / "c.txt", ["Q\tA", "언제요\t내일요"]),
    ]
    wanted = [["첫 줄, 그리고", "Q", "끝"], ["왜요"], ["언제요"]]
    assert lines_of(*paths, column="Q") == lines_of(tmp_path, column="Q") == wanted
    with pytest.raises(TrainingError, match="--column Q"):
        lines_of(paths[0], column="Q")


def test_a_table_in_a_text_file_is_read_or_pointed_out(tmp_path, caplog):
    assert lines_of(write_lines(tmp_path / "a.txt", ["id\tdocument", "1\t좋다"])) == [["좋다"]]
    assert not caplog.records
    assert lines_of(write_lines(tmp_path / "b.txt", ["5\t좋다"])) == [["5\t좋다"]]
    assert "b.txt looks like a table" in caplog.text


def test_a_folder_of_tables_alone_is_a_corpus(tmp_path):
    write_lines(tmp_path / "a.csv", ["id,text", "1,좋다"])
    assert lines_of(tmp_path) == [["좋다"]]
