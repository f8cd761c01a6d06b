import logging
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.language_model import LanguageModel
from koelmo.training.checkpoint import Checkpoint
from koelmo.training.hardware import Hardware
from koelmo.training.objective import Objective
from koelmo.training.plan import Request
from koelmo.training.recipe import Budget
from koelmo.training.run import train
from tests.running import disk_with_room_for, free_port, koelmo, start, wait_until
from tests.samples import sentences, write_lines

CHECKPOINT = "run/checkpoint.safetensors"
CPU = Hardware(torch.device("cpu"))


def progress(out):
    return Checkpoint.load(out / CHECKPOINT).history.progress


def weights(out):
    return torch.cat([p.flatten() for p in Checkpoint.load(out / CHECKPOINT).parameters().values()])


@pytest.fixture
def continuing(tiny, corpus):
    """A command that skips the slow preparation, and whose result is repeatable."""
    return ["train", corpus, "--from", tiny, "--threads", 1, "--device", "cpu"]


def test_training_learns_and_records_itself(tiny, embedder):
    pieces = ModelFolder(tiny).manifest.network.pieces
    assert max(progress(tiny).perplexity) < pieces / 15
    assert embedder.model_id in (tiny / "README.md").read_text("utf-8")
    curves = EventAccumulator(str(tiny / "run/tensorboard")).Reload()
    losses = [event.value for event in curves.Scalars("loss/total")]
    assert losses[-1] < losses[0]
    assert curves.Scalars("perplexity/backward")


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(continuing, tmp_path):
    command = [*continuing, "--epochs", 4, "--checkpoint-seconds", 0, "--out"]
    koelmo(*command, tmp_path / "whole")
    out = tmp_path / "killed"
    process = start(*command, out)
    wait_until(lambda: (out / CHECKPOINT).exists() and progress(out).steps >= 5)
    process.kill()
    process.wait()
    assert progress(out).steps < progress(tmp_path / "whole").steps
    koelmo(*command, out, "--resume")
    assert torch.equal(weights(out), weights(tmp_path / "whole"))


def test_a_full_disk_is_named_and_the_run_resumes_exactly(continuing, tmp_path):
    command = [*continuing, "--checkpoint-seconds", 0, "--out"]
    koelmo(*command, tmp_path / "whole")
    with disk_with_room_for(20), pytest.raises(SystemExit, match=r"No space left.*--resume"):
        koelmo(*command, tmp_path / "cut")
    assert 0 < progress(tmp_path / "cut").epochs < 1
    koelmo(*command, tmp_path / "cut", "--resume")
    assert torch.equal(weights(tmp_path / "cut"), weights(tmp_path / "whole"))


def test_a_nan_loss_stops_the_run_and_spares_the_checkpoint(continuing, tmp_path, monkeypatch):
    factors, loss = iter([1, 1, 1, float("nan")]), Objective._identity_loss
    monkeypatch.setattr(Objective, "_identity_loss", lambda *given: loss(*given) * next(factors))
    with pytest.raises(SystemExit, match="NaN at step 4"):
        koelmo(*continuing, "--checkpoint-seconds", 0, "--out", tmp_path)
    assert progress(tmp_path).steps == 3
    assert weights(tmp_path).isfinite().all()


def test_continuing_learns_new_words(tiny, embedder, tmp_path):
    lines = [f"{who} 쀍쀍 우주선을 탔다" for who in ("그는", "나는", "우리는")] * 200
    koelmo(
        "train",
        write_lines(tmp_path / "new.txt", lines),
        "--from",
        tiny,
        "--epochs",
        5,
        "--out",
        out := tmp_path / "out",
    )
    before = LanguageModel(ModelFolder(tiny), embedder).surprisal(lines[0])
    after = LanguageModel(ModelFolder(out), Embedder.load(out)).surprisal(lines[0])
    assert after.mean() < 0.8 * before.mean()
    assert Embedder.load(out).model_id.split("-")[-1] != embedder.model_id.split("-")[-1]


def test_a_resume_refuses_another_corpus_or_setting(tiny, tmp_path):
    text = write_lines(tmp_path / "a.txt", sentences(50))
    koelmo(*(command := ["train", text, "--from", tiny, "--out", tmp_path / "out"]))
    with pytest.raises(SystemExit, match="another --seed"):
        koelmo(*command, "--resume", "--seed", 5)
    write_lines(text, sentences(51))
    with pytest.raises(SystemExit, match=r"corpus.*changed \(a.txt\)"):
        koelmo(*command, "--resume")


def test_nothing_is_overwritten_unasked(tiny, corpus, tmp_path):
    before = (tiny / "config.json").read_bytes()
    with pytest.raises(SystemExit, match="--overwrite"):
        koelmo("train", corpus, "--out", tiny)
    with pytest.raises(SystemExit, match="--overwrite"):
        koelmo("export", tiny, "--out", tiny)
    assert (tiny / "config.json").read_bytes() == before
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(SystemExit, match="holds other files"):
        koelmo("train", corpus, "--out", tmp_path, "--overwrite")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b" \n\n", "no text"),
        ("가나다\n".encode() * 30 + b"\xff\n", "line 31"),
    ],
)
def test_a_bad_corpus_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(SystemExit, match=message) as failure:
        koelmo("train", tmp_path / "bad.txt", "--out", tmp_path / "out", "--preset", "tiny")
    assert "bad.txt" in str(failure.value)


def test_an_empty_file_and_a_corpus_below_one_batch_are_warnings(tmp_path, caplog):
    write_lines(tmp_path / "empty.txt", [])
    write_lines(tmp_path / "english.txt", ["the bank of the river", "money in the bank"])
    with caplog.at_level(logging.WARNING):
        koelmo("train", tmp_path, "--out", tmp_path / "out", "--preset", "tiny", "--minutes", 0.002)
    assert "empty.txt holds no text" in caplog.text
    assert "fewer tokens than one batch" in caplog.text
    assert np.isfinite(Embedder.load(tmp_path / "out").embed_pooled(["a bank"])).all()


@pytest.mark.slow
def test_readers_and_loss_scaling_change_nothing(tiny, corpus, tmp_path):
    """What CUDA adds to the loop, on the CPU."""
    request = Request(
        [corpus], tmp_path / "plain", budget=Budget(epochs=0.5), start=ModelFolder(tiny)
    )
    train(request, CPU)
    train(replace(request, out=tmp_path / "ahead"), replace(CPU, readers=2, scales_loss=True))
    torch.testing.assert_close(weights(tmp_path / "ahead"), weights(tmp_path / "plain"))


@pytest.mark.slow
def test_two_processes_share_an_epoch_and_resume(continuing, tmp_path):
    koelmo(*continuing, "--out", tmp_path / "alone")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "koelmo.cli"]
    command = list(map(str, [*torchrun, *continuing, "--out", out := tmp_path / "team"]))

    printed = subprocess.check_output([*command, "--epochs", "1"], text=True)
    assert printed.count("Wrote") == 1
    alone, team = progress(tmp_path / "alone"), progress(out)
    assert team.steps == -(-alone.steps // 2)
    assert team.tokens == pytest.approx(alone.tokens, abs=600)

    subprocess.run([*command, "--epochs", "2", "--resume"], check=True)
    assert progress(out).steps == alone.steps
    assert max(progress(out).perplexity) < 1.2 * max(alone.perplexity)
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode
    assert "already holds a run" in failed.stderr


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_run_stopped_by_a_bad_file_goes_on_once_it_is_mended(tiny, tmp_path, flags):
    text = write_lines(tmp_path / "a.txt", sentences(500))
    text.write_bytes(text.read_bytes() + b"\xff\xff\n")
    command = ["train", text, "--from", tiny, "--encoding", "utf-8", "--out", tmp_path / "out"]
    with pytest.raises(SystemExit, match="line 501"):
        koelmo(*command)
    write_lines(text, sentences(50))
    koelmo(*command, *flags)
    assert progress(tmp_path / "out").steps


def test_a_full_disk_spares_the_model_that_was_to_be_replaced(tiny, imported, tmp_path):
    shutil.copytree(imported, out := tmp_path / "out")
    with disk_with_room_for(3), pytest.raises(SystemExit, match="No space left"):
        koelmo("export", tiny, "--out", out, "--overwrite")
    assert Embedder.load(out).model_id == Embedder.load(imported).model_id


def test_a_continued_model_keeps_its_parents_credits(tiny, tmp_path):
    notes = write_lines(tmp_path / "notes.md", ["CC BY-SA 4.0"])
    koelmo("export", tiny, "--out", parent := tmp_path / "parent", "--notes", notes)
    text = write_lines(tmp_path / "a.txt", sentences(20))
    koelmo("train", text, "--from", parent, "--out", tmp_path / "child")
    assert "> CC BY-SA 4.0" in (tmp_path / "child/README.md").read_text("utf-8")
