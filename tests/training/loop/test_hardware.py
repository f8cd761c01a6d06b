import math

import pytest
import torch

from koelmo.model.folder import ModelFolder
from koelmo.training.loop.hardware import Hardware
from koelmo.training.loop.trainer import Trainer
from koelmo.training.plan import Request
from koelmo.training.recipe import Budget
from koelmo.training.run import train
from tests.training.helpers import progress, weights

P100, T4, A100 = (6, 0), (7, 5), (8, 0)


@pytest.mark.parametrize(
    ("capability", "precision", "dtype"),
    [
        (T4, "auto", torch.float16),
        (T4, "mixed", torch.float16),
        (T4, "float32", None),
        (A100, "auto", torch.bfloat16),
        (P100, "auto", None),
        (P100, "mixed", torch.float16),
    ],
)
def test_each_gpu_gets_its_precision_and_loss_scaling(monkeypatch, capability, precision, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_device", lambda index: None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(
        torch.cuda,
        "is_bf16_supported",
        lambda including_emulation=True: including_emulation or capability >= A100,
    )
    hardware = Hardware.choose("auto", precision, torch.get_num_threads())
    assert (hardware.autocast_dtype, hardware.scales_loss) == (dtype, dtype is not None)


def test_float16_skips_steps_that_overflow_and_then_learns(tiny, corpus, tmp_path, monkeypatch):
    """A T4's arithmetic, on the CPU. The loss scale starts so high that steps overflow."""
    norms, step = [], Trainer._train_step

    def recorded(*given):
        norms.append((metrics := step(*given))["gradient/norm"])
        return metrics

    monkeypatch.setattr(Trainer, "_train_step", recorded)
    monkeypatch.setattr(Hardware, "scaler", lambda _: torch.amp.GradScaler("cpu", 2.0**21))
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM has no float16
    request = Request([corpus], tmp_path, budget=Budget(epochs=0.7), start=ModelFolder(tiny))
    train(request, Hardware(torch.device("cpu"), torch.float16, scales_loss=True))
    assert not math.isfinite(norms[0])
    assert math.isfinite(norms[-1])
    assert weights(tmp_path).isfinite().all()
    assert 0 < (weights(tmp_path) - weights(tiny)).abs().max() < 0.1
    assert max(progress(tmp_path).perplexity) < 1.2 * max(progress(tiny).perplexity)
