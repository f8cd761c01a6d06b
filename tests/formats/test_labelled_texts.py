import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.labelled_texts import read_labelled, read_labelled_rows
from tests.samples import write_lines


def test_labels_typed_another_way_are_one_label(tmp_path, caplog):
    typed = ["Yes", "yes ", "yes", "1", "1.0", "1.5", "1.50"]
    table = write_lines(tmp_path / "a.csv", ["text,label", *(f"가,{label}" for label in typed)])
    assert read_labelled(table)[1] == ["yes"] * 3 + ["1", "1", "1.5", "1.50"]
    assert "'Yes' is read as 'yes'" in caplog.text


def test_a_cell_may_hold_several_labels_or_none(tmp_path):
    lines = ["text,labels", "가,Joy| fear|joy", "", "나,", "다,joy|"]
    rows = read_labelled_rows(write_lines(tmp_path / "a.csv", lines), separator="|")
    assert [(row.line, row.text, row.labels) for row in rows] == [
        (2, "가", ("joy", "fear")),
        (4, "나", ()),
        (5, "다", ("joy",)),
    ]


def test_a_json_list_holds_several_labels(tmp_path):
    table = write_lines(tmp_path / "a.jsonl", ['{"text": "가", "labels": [1, 2]}'])
    assert read_labelled_rows(table, separator=",")[0].labels == ("1", "2")
    with pytest.raises(FileError, match="line 1: the row has several labels"):
        read_labelled(table)


@pytest.mark.parametrize("separator", "|,")
def test_a_list_that_was_saved_in_a_cell_holds_several_labels(tmp_path, separator):
    cells = ['"[""a"", ""b""]"', "\"['a', 'b']\"", "[]", f'"[a]{separator}[b]"']
    table = write_lines(tmp_path / "a.csv", ["text,labels", *(f"가,{cell}" for cell in cells)])
    labels = [row.labels for row in read_labelled_rows(table, separator=separator)]
    assert labels == [("a", "b"), ("a", "b"), (), ("[a]", "[b]")]
