import json

import openpyxl
import pandas as pd
import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Reading, text_column
from koelmo.formats.tables import find_inputs, read_rows
from tests.formats.helpers import TABLE, TEXTS, texts_of
from tests.samples import write_lines


def test_other_kinds_of_table(tmp_path):
    frame = pd.DataFrame(TABLE[1:], columns=TABLE[0])
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    book = openpyxl.Workbook()
    for row in [["제목"], [], *TABLE]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [texts_of(path) for path in tmp_path.iterdir()] == [TEXTS] * 3


@pytest.mark.parametrize(
    ("name", "lines", "fault"),
    [
        ("a.csv", ["id,text", "1,가", "2,나,다", "3,라"], "3 field"),
        ("a.csv", ["id,text", "1,가", '2,"나', "3,라"], "quotation mark"),
        ("a.jsonl", [json.dumps({"text": "가"}), "", "{", json.dumps({"text": "라"})], "not JSON"),
    ],
)
def test_a_bad_row_spoils_only_itself(tmp_path, name, lines, fault):
    rows = list(read_rows(write_lines(tmp_path / name, lines), [text_column(None)], Reading()))
    [bad] = [row for row in rows if row.fault]
    assert (bad.line, fault in bad.fault) == (3, True)
    assert (rows[0].values, rows[-1].values) == (["가"], ["라"])


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt.xz", "a.parquet", "a.xlsx", "a.docx"])
def test_a_damaged_or_unknown_file_is_named(tmp_path, name):
    with pytest.raises(FileError, match=name):
        texts_of(write_lines(tmp_path / name, ["not what its name says"]))


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def test_working_files_in_a_folder_are_skipped(tmp_path):
    data = ["_notes.csv", "_year=2026/part-0.csv", "part-0.csv"]
    working = ["_temporary/0/part-0.csv", "a/_temporary/b.csv", "_delta_log/0.checkpoint.parquet"]
    folder_of(tmp_path, *data, *working, "_SUCCESS", "__MACOSX/a.csv", "out.partial/0.parquet")
    assert find_inputs([tmp_path]) == [tmp_path / name for name in data]
    assert find_inputs([tmp_path / "_temporary"]) == [tmp_path / working[0]]


def test_a_delta_table_with_replaced_files_is_refused(tmp_path):
    folder_of(tmp_path, "old.parquet", "new.parquet", "_delta_log/1.json")
    write_lines(tmp_path / "_delta_log/1.json", ['{"remove":{"path":"old.parquet"}}'])
    with pytest.raises(FileError, match="Delta Lake"):
        find_inputs([tmp_path])


def test_json_files_in_a_folder_are_read_only_on_their_own(tmp_path, caplog):
    assert find_inputs([folder_of(tmp_path, "info.json")]) == [tmp_path / "info.json"]
    assert find_inputs([folder_of(tmp_path, "a.csv")]) == [tmp_path / "a.csv"]
    assert "info.json" in caplog.text


@pytest.mark.parametrize("named", ["", "lake", "lake/data"])
@pytest.mark.parametrize(
    ("mark", "kind"),
    [
        ("metadata/00001-a.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_delta_log/00000000000000000010.json", "Delta Lake"),
    ],
)
def test_a_table_that_keeps_deleted_rows_is_refused(tmp_path, named, mark, kind):
    folder_of(tmp_path, "lake/data/a.parquet", f"lake/{mark}")
    with pytest.raises(FileError, match=f"lake: is an? {kind} table"):
        find_inputs([tmp_path / named])


def test_a_delta_table_that_only_grew_is_read(tmp_path):
    folder_of(tmp_path, "a.parquet", "_delta_log/00000000000000000000.json")
    assert find_inputs([tmp_path]) == [tmp_path / "a.parquet"]
