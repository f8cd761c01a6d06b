import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from koelmo.formats.outputs.layout import DATA
from koelmo.service.batch.request import JobError
from tests.running import koelmo, start, wait_until
from tests.samples import sentences, write_lines
from tests.service.batch.helpers import (
    LINES,
    OUTPUTS,
    PREDICTION_OUTPUTS,
    LengthTask,
    content,
    files_no_larger_than,
    on_a_disk_that_fills,
    rows_of,
)


def test_an_output_is_never_overwritten_unasked(embed, tmp_path):
    (tmp_path / "out.parquet").write_text("mine")
    for flags in ([], ["--resume"]):
        with pytest.raises(SystemExit, match="--overwrite"):
            embed("in.txt", "out.parquet", *flags)
    assert (tmp_path / "out.parquet").read_text() == "mine"
    embed("in.txt", "out.parquet", "--overwrite")
    embed("in.txt", "out.parquet", "--resume")
    assert len(rows_of("out.parquet")) == len(LINES)


@pytest.mark.parametrize(("output", "flags"), OUTPUTS)
def test_a_disk_that_fills_at_any_write_loses_nothing(embed, tmp_path, small_blocks, output, flags):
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


def test_an_old_array_never_passes_for_the_job_that_replaces_it(embed, tmp_path):
    embed(write_lines(tmp_path / "old.txt", ["가"]), "out.npy", "--pooling", "mean")
    replace = Path.replace

    def killed_before_the_array(path, target):
        if path.name == DATA:
            raise OSError
        return replace(path, target)

    with patch.object(Path, "replace", killed_before_the_array), pytest.raises(SystemExit):
        embed("in.txt", "out.npy", "--pooling", "mean", "--overwrite")
    assert not (tmp_path / "out.npy").exists()
    embed("in.txt", "out.npy", "--pooling", "mean", "--resume")
    assert len(np.load("out.npy")) == len(LINES)


def failing_at_block(number, action=None):
    """A task that is interrupted, or that runs `action`, when it reaches this block."""
    blocks = iter(range(10**6))

    def on_block():
        if next(blocks) == number:
            if action is None:
                raise KeyboardInterrupt
            action()

    return LengthTask(on_block=on_block)


def cut_off(predict, *arguments, **more):
    with pytest.raises(KeyboardInterrupt):
        predict(*arguments, failing_at_block(1), **more)


@pytest.mark.parametrize("share", [0.1, 0.6, 0.999])
@pytest.mark.parametrize(("output", "flags"), OUTPUTS)
def test_a_write_that_the_system_refuses_is_one_line(
    embed, folder, small_blocks, capsys, output, flags, share
):
    embed("in.txt", whole := folder / f"whole-{output}", *flags)
    with (
        pytest.raises(SystemExit, match=r"cannot be written: File too large\. .* --resume"),
        files_no_larger_than(int(whole.stat().st_size * share)),
    ):
        embed("in.txt", output, *flags)
    embed("in.txt", output, *flags, "--resume")
    assert content(folder / output) == content(whole)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("output", PREDICTION_OUTPUTS)
def test_predictions_survive_a_refused_write_of_any_size(predict, folder, capsys, output):
    write_lines(folder / "in.txt", sentences(40))
    predict("in.txt", whole := folder / f"whole-{output}")
    for size in (500, 2000, 4000, 12_000, 25_000):
        out = folder / f"{size}-{output}"
        try:
            with files_no_larger_than(size):
                predict("in.txt", out)
        except JobError as error:
            assert "File too large" in str(error)  # noqa: PT017 - the larger sizes may be enough
            assert not out.exists()
        else:
            assert size > 2000
        predict("in.txt", out, resume=True)
        assert content(out) == content(whole)


@pytest.mark.parametrize("output", PREDICTION_OUTPUTS)
def test_predictions_resume_only_with_the_same_task(predict, folder, small_blocks, output):
    predict("in.txt", f"whole-{output}", only=["짧다"])
    cut_off(predict, "in.txt", output, only=["짧다"])
    for _ in ("unfinished", "finished"):
        with pytest.raises(JobError, match="the task changed"):
            predict("in.txt", output, LengthTask(fingerprint="other"), only=["짧다"], resume=True)
        with pytest.raises(JobError, match="the min_confidence and the only changed"):
            predict("in.txt", output, min_confidence=0.5, resume=True)
        assert predict("in.txt", output, only=["짧다"], resume=True).rows_written in (3, None)
        assert content(folder / output) == content(folder / f"whole-{output}")


def test_embed_does_not_resume_predictions(predict, embed, small_blocks):
    cut_off(predict, "in.txt", "out.parquet")
    with pytest.raises(SystemExit, match="begun by another command"):
        embed("in.txt", "out.parquet", "--resume")


def test_a_record_beside_an_output_vouches_only_for_that_content(predict, folder):
    predict("in.txt", "out.csv")
    (folder / "out.csv").write_text("edited")
    with pytest.raises(JobError, match="Pass --overwrite"):
        predict("in.txt", "out.csv", resume=True)
    (folder / "out.csv.json").write_text('["mine"]')
    with pytest.raises(JobError, match="is not koelmo's"):
        predict("in.txt", "out.csv", overwrite=True)
    assert (folder / "out.csv.json").read_text() == '["mine"]'


@pytest.mark.parametrize("edit", ["first row", "last row", "cut", "longer"])
def test_an_input_edited_during_the_job_never_reaches_the_output(predict, folder, edit):
    source = write_lines(folder / "in.txt", ["a" * 999] * 200)
    original, times = source.read_bytes(), source.stat()
    predict("in.txt", "whole.jsonl")

    def edit_in_place():
        with source.open("r+b") as file:
            file.seek(
                {"first row": 0, "last row": 199_500, "cut": 150_000, "longer": 200_000}[edit]
            )
            file.truncate() if edit == "cut" else file.write(b"b")
        os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))

    with pytest.raises(JobError, match="the input changed"):
        predict("in.txt", "out.jsonl", failing_at_block(0, edit_in_place))
    assert not (folder / "out.jsonl").exists()
    source.write_bytes(original)
    predict("in.txt", "out.jsonl", resume=True)
    assert content(folder / "out.jsonl") == content(folder / "whole.jsonl")


def test_an_input_that_is_only_touched_has_not_changed(predict, folder, small_blocks):
    outcome = predict("in.txt", "out.jsonl", failing_at_block(0, (folder / "in.txt").touch))
    assert outcome.rows_written == len(LINES)


@pytest.mark.parametrize("engine", ["local", "ray"])
def test_a_damaged_model_leaves_no_unfinished_job(embed, tiny, folder, engine):
    damaged = shutil.copytree(tiny, folder / "damaged", ignore=shutil.ignore_patterns("run"))
    (damaged / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(SystemExit, match="checksum"):
        koelmo("embed", "in.txt", "out.parquet", "--model", damaged, "--engine", engine)
    assert not list(folder.glob("out*"))
    embed("in.txt", "out.parquet")
    assert len(rows_of("out.parquet")) == len(LINES)
