import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from koelmo.model.folder import ModelFolder
from koelmo.training.loop.hardware import Hardware
from koelmo.training.plan import Request
from koelmo.training.recipe import Budget
from koelmo.training.run import train
from tests.running import free_port, koelmo
from tests.training.helpers import progress, weights

CPU = Hardware(torch.device("cpu"))


@pytest.mark.slow
def test_loader_workers_and_loss_scaling_change_nothing(tiny, corpus, tmp_path):
    """What CUDA adds to the loop, on the CPU."""
    request = Request(
        [corpus], tmp_path / "plain", budget=Budget(epochs=0.5), start=ModelFolder(tiny)
    )
    train(request, CPU)
    train(
        replace(request, out=tmp_path / "ahead"), replace(CPU, loader_workers=2, scales_loss=True)
    )
    torch.testing.assert_close(weights(tmp_path / "ahead"), weights(tmp_path / "plain"))


@pytest.mark.slow
def test_two_processes_share_an_epoch_and_resume(continuing, tmp_path):
    koelmo(*continuing, "--out", tmp_path / "alone")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "koelmo.cli"]
    command = list(map(str, [*torchrun, *continuing, "--out", out := tmp_path / "processes"]))

    printed = subprocess.check_output([*command, "--epochs", "1"], text=True)
    assert printed.count("Wrote") == 1
    alone, processes = progress(tmp_path / "alone"), progress(out)
    assert processes.steps == -(-alone.steps // 2)
    assert processes.tokens == pytest.approx(alone.tokens, abs=600)

    subprocess.run([*command, "--epochs", "2", "--resume"], check=True)
    assert progress(out).steps == alone.steps
    assert max(progress(out).perplexity) < 1.2 * max(alone.perplexity)
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode
    assert "already holds a run" in failed.stderr
