import json
from unittest.mock import patch

import numpy as np
import pytest

from koelmo.service.batch import job, work
from tests.running import disk_with_room_for, koelmo, start, wait_until
from tests.samples import sentences, write_lines
from tests.service.batch.helpers import LINES, OUTPUTS, content, rows_of


def on_a_disk_that_fills(writes, job):
    """Says whether the job ran out of room."""
    with disk_with_room_for(writes):
        try:
            job()
        except SystemExit as failure:
            return "No space left" in str(failure) or pytest.fail(str(failure))
    return False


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
def test_a_disk_that_fills_at_any_write_loses_nothing(embed, tmp_path, monkeypatch, output, flags):
    monkeypatch.setattr(work, "_MAX_CHARACTERS", 20)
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
    write = job.write_atomically

    def then_killed(*arguments):
        write(*arguments)
        raise OSError

    with patch.object(job, "write_atomically", then_killed), pytest.raises(SystemExit):
        embed("in.txt", "out.npy", "--pooling", "mean", "--overwrite")
    embed("in.txt", "out.npy", "--pooling", "mean", "--resume")
    assert len(np.load("out.npy")) == len(LINES)
