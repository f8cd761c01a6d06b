import json
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from koelmo.formats import parquet
from koelmo.formats.errors import FileError
from koelmo.service.batch import source
from koelmo.service.batch.request import Request
from tests.running import KOELMO, ROOT
from tests.samples import conllu, write_lines
from tests.service.batch.arrow_types import every_type
from tests.service.batch.helpers import rows_of


def test_kept_columns_pass_through_unchanged(embed, tmp_path):
    write_lines(tmp_path / "in.csv", ["리뷰 목록", "id;의견", "007;좋다", "", "=1+1;싫다"], "cp949")
    embed("in.csv", "out.parquet", "--column", "의견", "--keep", "id")
    kept = [(row["id"], "".join(row["tokens"])) for row in rows_of("out.parquet")]
    assert kept == [("007", "좋다"), (None, ""), ("=1+1", "싫다")]


def test_a_folder_with_conllu_keeps_its_tokens(embed, tmp_path):
    (folder := tmp_path / "folder").mkdir()
    write_lines(folder / "a.conllu", conllu(1))
    write_lines(folder / "b.txt", ["은행에서"])
    embed(folder, "out.jsonl")
    first, second = rows_of("out.jsonl")
    assert (first["file"], second["file"]) == ("a.conllu", "b.txt")
    assert ("은행에서" in first["tokens"], second["tokens"]) == (True, ["은행", "에서"])


def test_standard_input_in_a_non_utf8_locale(tiny, tmp_path):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [*KOELMO, "embed", "-", out := str(tmp_path / "out.parquet"), "--model", tiny]
    subprocess.run(command, input="은행에서\n".encode(), env=env, check=True)
    assert rows_of(out)[0]["tokens"] == ["은행", "에서"]


def test_a_bad_row_stops_the_job_or_keeps_its_place(embed, tmp_path):
    write_lines(tmp_path / "in.csv", ["id,text", "1,배", "2,배,밤", "3,배"])
    with pytest.raises(SystemExit, match=r"in.csv, line 3.*--on-error skip"):
        embed("in.csv", "out.parquet")
    assert not list(tmp_path.glob("out*"))
    embed("in.csv", "out.parquet", "--on-error", "skip")
    rows = rows_of("out.parquet")
    assert [row["tokens"] for row in rows] == [["배"], [], ["배"]]
    assert "line 3" in rows[1]["error"]


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
def test_kept_json_that_no_column_type_holds_stays_whole(embed, tmp_path, output):
    given = [
        {"text": "가", "id": 10**21 + 1, "more": [{}]},
        {"text": "나", "id": 1, "more": [{"a": 1}]},
    ]
    embed(write_lines(tmp_path / "in.jsonl", map(json.dumps, given)), output, "--keep", "id,more")
    kept = [[row[name] for name in ("id", "more")] for row in rows_of(output)]
    read_back = [[json.loads(v) if isinstance(v, str) else v for v in row] for row in kept]
    assert read_back == [[row["id"], row["more"]] for row in given]


KEEP_WITHOUT_PANDAS = """
import sys
from pathlib import Path

class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
from koelmo.service.batch.job import run_job
from koelmo.service.batch.predictions import PredictionWork
from koelmo.service.batch.request import Request
from tests.service.batch.helpers import PREDICTION_OUTPUTS, LengthTask

folder, *keep = sys.argv[1:]
for output in PREDICTION_OUTPUTS:
    request = Request(Path(folder, "in.parquet"), Path(folder, output), keep=tuple(keep))
    run_job(request, PredictionWork(LengthTask()))
"""


def test_any_arrow_type_is_kept_without_pandas(tmp_path):
    pq.write_table(every_type(), tmp_path / "in.parquet")
    given = pq.read_table(tmp_path / "in.parquet").drop_columns("text")
    command = [sys.executable, "-c", KEEP_WITHOUT_PANDAS, tmp_path, *given.column_names]
    subprocess.run(command, cwd=ROOT, check=True)
    kept = pq.read_table(tmp_path / "out.parquet")
    assert [name for name in given.column_names if not kept[name].equals(given[name])] == []
    for output in ("out.jsonl", "out.csv", "out.xlsx"):
        row = rows_of(tmp_path / output)[0]
        assert row["time"] == "2023-11-14 22:13:20.123456789"
        assert row["decimal"] == "1" * 40 + ".50"
        assert str(row["unsigned"]) == str(2**64 - 1)


def category(*values):
    return pa.array(values, pa.dictionary(pa.int8(), pa.string()))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            pa.array([1], "timestamp[ms]"),
            pa.array([1], "timestamp[ns]"),
            pa.array([10**6, 1], "timestamp[ns]"),
        ),
        (pa.array([2**60 + 1]), pa.array([0.5]), pa.array([str(2**60 + 1), "0.5"])),
        (pa.array([1], "duration[ns]"), pa.array(["가"]), pa.array(["1 ns", "가"])),
        (
            category(*map(str, range(100))),
            category(*map(str, range(100, 200))),
            pa.array(map(str, range(200))),
        ),
    ],
    ids=["units of time", "a long id and a float", "unrelated types", "many categories"],
)
def test_a_column_whose_type_differs_between_files_loses_nothing(
    predict, folder, first, second, expected
):
    (folder / "parts").mkdir()
    for name, ids in (("a", first), ("b", second)):
        pq.write_table(
            pa.table({"text": ["가" * 200] * len(ids), "id": ids}), f"parts/{name}.parquet"
        )
    predict("parts", "out.parquet", keep=("id",))
    assert pq.read_table("out.parquet")["id"].to_pylist() == expected.to_pylist()


def test_columns_apply_to_the_tables_of_a_mixed_folder(predict, folder):
    (folder / "mixed").mkdir()
    write_lines(folder / "mixed/a.txt", ["그냥 문장"])
    write_lines(folder / "mixed/b.csv", ["id,Q", "7,질문"])
    predict("mixed", "out.jsonl", column="Q", keep=("id",))
    rows = [(row["file"], row["id"], row["text"]) for row in rows_of("out.jsonl")]
    assert rows == [("a.txt", None, "그냥 문장"), ("b.csv", "7", "질문")]


@pytest.mark.parametrize(
    ("lines", "reason"),
    [(["id,text", "1,", "2, "], "--column"), (["id,text", "1,가,나", "2,"], "in.csv, line 2")],
)
def test_a_job_with_no_text_in_any_row_is_no_success(predict, folder, lines, reason):
    write_lines(folder / "in.csv", lines)
    with pytest.raises(FileError, match=f"no row has a text.*{reason}"):
        predict("in.csv", "out.jsonl", on_error="skip")
    assert not list(folder.glob("out*"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_like_a_file(predict):
    os.mkfifo(pipe := Path("pipe.csv"))
    threading.Thread(target=write_lines, args=(pipe, ["id,text", "1,배"]), daemon=True).start()
    predict(pipe, "out.jsonl")
    assert [row["text"] for row in rows_of("out.jsonl")] == ["배"]


def test_shares_of_parquet_hold_the_rows_and_types_of_the_whole(folder, monkeypatch):
    monkeypatch.setattr(source, "_ROWS_PER_SHARE", 5)
    monkeypatch.setattr(parquet, "_ROWS_PER_BATCH", 2)
    (folder / "in").mkdir()
    for name, rows, ids in (("a", 17, 2**60), ("b", 0, 1), ("c", 4, 0.5)):
        table = pa.table(
            {"text": [f"{name}{n}" for n in range(rows + 1)], "id": [ids] * (rows + 1)}
        )
        pq.write_table(table[:rows], folder / f"in/{name}.parquet", row_group_size=3)
    whole = source.Source(Request(Path("in"), Path("out"), keep=("id",)), 12, str, folder)
    summary = whole.summary([share.scan(0, None) for share in whole.shares], None)
    assert (len(whole.shares), summary.kept) == (5, whole.scan(0, None).kept)

    def rows_in(blocks):
        return [row for b in blocks for row in zip(b.rows, b.texts, *b.kept, b.places, strict=True)]

    expected = rows_in(whole.blocks(whole.scan(0, None).blocks_left))
    left = dict(list(summary.blocks_left.items())[::2])  # as after a resume
    unread = pickle.loads(pickle.dumps(list(whole.unread(left, at_once=2))))
    monkeypatch.chdir(folder / "in")  # as on another node
    found = rows_in(block for blocks in unread for block in blocks)
    assert found == [expected[number] for rows in left for number in rows]
