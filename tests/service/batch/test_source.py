import json
import os
import subprocess

import pytest

from tests.running import KOELMO
from tests.samples import conllu, write_lines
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
