import io
import json
import os
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

from koelmo.formats.searched_texts import SearchedTexts
from tests.formats.test_sheets import workbook
from tests.samples import write_lines

TABLE = [["번호", "제목", "내용"], [None, "가", "나"], [None, None, "다"]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def search(*paths, **options):
    return SearchedTexts(map(Path, paths), **options)


def test_files_folders_and_standard_input_give_their_rows_once(folder, monkeypatch):
    (folder / "notes").mkdir()
    write_lines(a := Path("notes/a.csv"), ["모은 글", "id;문장", ';"가\n가"', "", ";나"], "cp949")
    write_lines(b := Path("notes/b.jsonl"), ['{"text": "다"}'])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n라\n".encode())))
    assert [row[:5] for row in search("notes", "-", b)] == [
        (str(a), None, 1, "1", "모은 글"),
        (str(a), 0, 3, "문장", "가\n가"),
        (str(a), 2, 6, "문장", "나"),
        (str(b), 0, 1, "text", "다"),
        ("-", 1, 2, None, "라"),
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.xlsx", "a.jsonl", "a.json", "a.parquet"])
def test_every_column_is_searched_unless_one_is_named(name):
    frame = pd.DataFrame(TABLE[1:], columns=TABLE[0])
    {
        "a.csv": lambda: frame.to_csv(name, index=False),
        "a.txt": lambda: frame.to_csv(name, index=False, sep="\t"),
        "a.xlsx": lambda: workbook(name, data=TABLE),
        "a.jsonl": lambda: frame.to_json(name, orient="records", lines=True),
        "a.json": lambda: frame.to_json(name, orient="records"),
        "a.parquet": lambda: frame.to_parquet(name),
    }[name]()
    found = [(row.row, row.column, row.text) for row in search(name)]
    assert found == [(0, "제목", "가"), (0, "내용", "나"), (1, "내용", "다")]
    assert [(row.column, row.text) for row in search(name, column="제목")] == [("제목", "가")]


def test_text_is_found_anywhere_in_json_and_on_every_visible_sheet():
    document = {"title": "가", "a": [{"x": {"y": ["나"]}}], "b": [{"n": 1, "z": "다"}]}
    Path("a.json").write_text(json.dumps(document, indent=1))
    workbook("b.xlsx", one=[["text"], ["라"]], two=[["메모"], ["=_= 마"]], hidden=[["바"]])
    texts = search(".")
    assert [(row.line, row.column, row.text) for row in texts] == [
        (4, "x.y.0", "나"),
        (13, "z", "다"),
        (1, "title", "가"),
        (2, "one!text", "라"),
        (1, "two!1", "메모"),
        (2, "two!메모", "=_= 마"),
    ]
    assert texts.skipped == ["b.xlsx (sheet hidden)"]


def test_a_folders_text_is_searched_and_the_rest_is_named(folder, caplog):
    searched = ["README", "a.HTML", "a.log", "a.log.1", "a.md", "a.tex"]
    for name in [*searched, ".secret.txt"]:
        write_lines(folder / name, ["가"])
    (folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    (folder / "program").write_bytes(b"\x7fELF\2\1\1" + bytes(9) + bytes(range(256)))
    texts = search(".")
    assert ([row.file for row in texts], texts.failed) == (searched, False)
    assert "Skipped 3, as hidden or not text: .secret.txt, a.png, program" in caplog.text


def test_a_first_row_that_may_be_no_header_is_searched(folder):
    write_lines(folder / "a.csv", ["배를 탔다,좋음", "밤을 깠다,나쁨"])
    assert [row[1:3] for row in search("a.csv") if " " in row.text] == [(None, 1), (0, 2)]


def test_a_named_column_passes_plain_text_by(folder):
    write_lines(folder / "a.txt", ["그냥 문장"])
    write_lines(folder / "b.csv", ["id,Q", "7,질문"])
    assert [row.text for row in search(".", column="Q")] == ["그냥 문장", "질문"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_links_are_followed_once_and_only_a_named_pipe_is_opened(folder):
    for name in ("notes", "elsewhere"):
        (folder / name).mkdir()
    write_lines(folder / "elsewhere/a.txt", ["가"])
    (folder / "notes/link").symlink_to(folder / "elsewhere")
    (folder / "elsewhere/back").symlink_to(folder / "notes")
    os.mkfifo(pipe := Path("notes/pipe.csv"))
    assert [row.file for row in search("notes")] == ["notes/link/a.txt"]
    threading.Thread(target=write_lines, args=(pipe, ["id,text", ",배"]), daemon=True).start()
    assert list(search(pipe)) == [("notes/pipe.csv", 0, 2, "text", "배", None)]


def test_what_cannot_be_read_is_reported_and_the_rest_is_searched(folder, caplog, monkeypatch):
    damaged = ["a.xlsx", "b.parquet", "c.txt.gz", "d.json"]
    for name in [*damaged, "z.txt"]:
        write_lines(folder / name, ["가"])
    (folder / "locked").mkdir()
    iterdir = Path.iterdir

    def unless_locked(path):  # the superuser could read it whatever its mode
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", unless_locked)
    texts = search("missing.txt", ".")
    assert ([row.file for row in texts], texts.failed) == (["z.txt"], True)
    assert all(name in caplog.text for name in [*damaged, "missing.txt", "locked"])


@pytest.mark.parametrize("skips", [False, True])
def test_a_bad_row_is_a_failure_unless_it_may_be_skipped(folder, caplog, skips):
    write_lines(folder / "in.csv", ["id,text", ",배", ",배,밤", ",밤"])
    texts = search("in.csv", skips_bad_rows=skips)
    assert ([row.row for row in texts], texts.failed) == ([0, 2], not skips)
    assert "in.csv, line 3" in caplog.text
    texts = search(write_lines(folder / "bad.jsonl", ["{", "{"]), skips_bad_rows=skips)
    assert (list(texts), texts.failed) == ([], True)
