import io
import os
import sys
import threading
from pathlib import Path

import pytest

from koelmo.formats.errors import FileError
from koelmo.service.batch.inputs import text_rows
from tests.samples import write_lines


def test_files_folders_and_standard_input_give_their_rows_once(folder, monkeypatch):
    (folder / "notes").mkdir()
    write_lines(folder / "notes/a.csv", ["id;문장", "1;가", "", "3;나"], "cp949")
    write_lines(folder / "notes/b.jsonl", ['{"text": "다"}'])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("라\n".encode())))
    a, b = str(Path("notes/a.csv")), str(Path("notes/b.jsonl"))
    rows = text_rows(map(Path, ["notes", "-", b]))
    assert list(rows) == [(a, 0, "가"), (a, 1, ""), (a, 2, "나"), (b, 0, "다"), ("-", 0, "라")]


def test_a_bad_row_stops_the_reading_or_keeps_its_number(folder, caplog):
    paths = [write_lines(folder / "in.csv", ["id,text", "1,배", "2,배,밤", "3,밤"])]
    with pytest.raises(FileError, match=r"in.csv, line 3.*--on-error skip"):
        list(text_rows(paths))
    assert [row[1:] for row in text_rows(paths, on_error="skip")] == [(0, "배"), (1, ""), (2, "밤")]
    assert "line 3" in caplog.text


def test_a_missing_path_is_reported_before_the_first_row(folder):
    with pytest.raises(FileError, match="no such file"):
        next(text_rows([Path("in.txt"), Path("missing.txt")]))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_like_a_file(folder):
    os.mkfifo(pipe := Path("pipe.csv"))
    threading.Thread(target=write_lines, args=(pipe, ["id,text", "1,배"]), daemon=True).start()
    assert list(text_rows([pipe])) == [("pipe.csv", 0, "배")]
