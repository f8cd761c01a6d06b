import json
import os
import subprocess
from unittest.mock import patch

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from koelmo.model import Embedder
from koelmo.service.batch import job, work
from tests.running import KOELMO, disk_with_room_for, koelmo, start, wait_until
from tests.samples import conllu, sentences, write_lines

LINES = ["그는 은행에 갔다", "", "/", ".", "그는 은행에 갔다", "   ", "🙂 배"]
OUTPUTS = [
    ("out.parquet", []),
    ("out.jsonl", []),
    ("out.h5", []),
    ("out.npy", ["--pooling", "mean"]),
]


@pytest.fixture
def embed(tiny, tmp_path, monkeypatch, device):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "in.txt", LINES)
    return lambda *arguments: koelmo("embed", *arguments, "--model", tiny, "--device", device)


def rows_of(path):
    if path.endswith(".jsonl"):
        with open(path, "rb") as lines:  # noqa: PTH123
            return list(map(json.loads, lines))
    return pq.read_table(path).to_pylist()


def content(path):
    if path.suffix != ".h5":
        return path.read_bytes()
    with h5py.File(path) as file:
        return {name: file[name][()].tolist() for name in file}


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
@pytest.mark.parametrize("layer", ["top", "all"])
def test_rows_line_up_and_match_the_library(embed, embedder, output, layer):
    embed("in.txt", output, "--layer", layer)
    expected = embedder.embed(LINES, layer=layer)
    for number, (row, e) in enumerate(zip(rows_of(output), expected, strict=True)):
        assert (row["row"], row["tokens"]) == (number, e.tokens)
        assert list(map(tuple, row["offsets"])) == e.offsets
        assert_allclose(np.reshape(row["vectors"], e.vectors.shape), e.vectors, atol=1e-4)


def test_the_output_records_its_model_and_options(embed, embedder):
    embed("in.txt", "out.parquet", "--merge", "sum", "--dtype", "float16")
    schema = pq.read_schema("out.parquet")
    about = json.loads(schema.metadata[b"koelmo"])
    assert (about["model"], about["options"]["merge"]) == (embedder.model_id, "sum")
    assert schema.field("vectors").type.value_type.value_type == pa.float16()


def test_pooled_vectors_to_npy(embed, embedder):
    embed("in.txt", "out.npy", "--pooling", "max")
    assert_allclose(np.load("out.npy"), embedder.embed_pooled(LINES, pooling="max"), atol=1e-4)


def test_hdf5_is_laid_out_as_allennlp_did(embed, imported):
    koelmo("embed", "in.txt", "out.hdf5", "--layer", "all", "--model", imported)
    [expected] = Embedder.load(imported).embed(LINES[:1], layer="all")
    with h5py.File("out.hdf5") as file:
        assert (file["0"].shape, file["1"].shape) == ((3, 3, 16), (3, 0, 16))
        assert_allclose(file["0"], expected.vectors, atol=1e-4)
        assert json.loads(file["sentence_to_index"][0])["/"] == "2"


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


@pytest.mark.parametrize(("output", "flags"), OUTPUTS)
def test_an_empty_input_gives_an_empty_output(embed, tmp_path, capsys, output, flags):
    embed(write_lines(tmp_path / "none.txt", []), output, *flags)
    assert "Wrote 0 rows" in capsys.readouterr().out
    assert (tmp_path / output).exists()


def test_a_bad_row_stops_the_job_or_keeps_its_place(embed, tmp_path):
    write_lines(tmp_path / "in.csv", ["id,text", "1,배", "2,배,밤", "3,배"])
    with pytest.raises(SystemExit, match=r"in.csv, line 3.*--on-error skip"):
        embed("in.csv", "out.parquet")
    assert not list(tmp_path.glob("out*"))
    embed("in.csv", "out.parquet", "--on-error", "skip")
    rows = rows_of("out.parquet")
    assert [row["tokens"] for row in rows] == [["배"], [], ["배"]]
    assert "line 3" in rows[1]["error"]


def test_an_output_is_never_overwritten_unasked(embed, tmp_path):
    (tmp_path / "out.parquet").write_text("mine")
    for flags in ([], ["--resume"]):
        with pytest.raises(SystemExit, match="--overwrite"):
            embed("in.txt", "out.parquet", *flags)
    assert (tmp_path / "out.parquet").read_text() == "mine"
    embed("in.txt", "out.parquet", "--overwrite")
    embed("in.txt", "out.parquet", "--resume")
    assert len(rows_of("out.parquet")) == len(LINES)


def on_a_disk_that_fills(writes, job):
    """Says whether the job ran out of room."""
    with disk_with_room_for(writes):
        try:
            job()
        except SystemExit as failure:
            return "No space left" in str(failure) or pytest.fail(str(failure))
    return False


@pytest.mark.parametrize(("output", "flags"), OUTPUTS)
def test_a_disk_that_fills_at_any_write_loses_nothing(embed, tmp_path, monkeypatch, output, flags):
    monkeypatch.setattr(work, "_MOST_CHARACTERS", 20)
    embed("in.txt", f"whole-{output}", *flags)
    for writes in range(100):
        out = tmp_path / f"{writes}-{output}"
        if not on_a_disk_that_fills(writes, lambda: embed("in.txt", out, *flags)):  # noqa: B023
            break
        assert not out.exists()
        embed("in.txt", out, *flags, "--resume")
        assert content(out) == content(tmp_path / f"whole-{output}")
    assert 4 < writes < 99


def test_a_resume_refuses_any_change(embed, tmp_path, imported):
    assert on_a_disk_that_fills(2, lambda: embed("in.txt", "out.parquet"))
    with pytest.raises(SystemExit, match="Pass --resume"):
        embed("in.txt", "out.parquet")
    with pytest.raises(SystemExit, match="the merge changed"):
        embed("in.txt", "out.parquet", "--resume", "--merge", "sum")
    with pytest.raises(SystemExit, match="the model changed"):
        koelmo("embed", "in.txt", "out.parquet", "--resume", "--model", imported)
    write_lines(tmp_path / "in.txt", LINES[::-1])
    with pytest.raises(SystemExit, match="the input changed"):
        embed("in.txt", "out.parquet", "--resume")


@pytest.mark.slow
@pytest.mark.parametrize(("output", "flags"), OUTPUTS)
def test_a_killed_job_resumes_to_the_result_of_an_unbroken_one(
    embed, tiny, tmp_path, output, flags
):
    write_lines(tmp_path / "in.txt", sentences(8000))
    embed("in.txt", f"whole-{output}", *flags)
    process = start("embed", "in.txt", output, *flags, "--model", tiny)
    journal = tmp_path / f"{output}.partial/journal.json"
    wait_until(lambda: journal.exists() and json.loads(journal.read_bytes())["rows"])
    process.kill()
    process.wait()
    assert not (tmp_path / output).exists()
    embed("in.txt", output, *flags, "--resume")
    assert content(tmp_path / output) == content(tmp_path / f"whole-{output}")
    assert not journal.parent.exists()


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


def test_an_old_array_never_passes_for_the_job_that_replaces_it(embed, tmp_path):
    embed(write_lines(tmp_path / "old.txt", ["가"]), "out.npy", "--pooling", "mean")
    write = job.write_atomically

    def then_killed(*arguments):
        write(*arguments)
        raise OSError

    with patch.object(job, "write_atomically", then_killed), pytest.raises(SystemExit):
        embed("in.txt", "out.npy", "--pooling", "mean", "--overwrite")
    embed("in.txt", "out.npy", "--pooling", "mean", "--resume")
    assert len(np.load("out.npy")) == len(LINES)
