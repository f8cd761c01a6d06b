import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from koelmo.model.folder import ModelFolder
from koelmo.training.loop.objective import Objective
from tests.running import disk_with_room_for, koelmo, start, wait_until
from tests.training.helpers import CHECKPOINT, progress, weights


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
