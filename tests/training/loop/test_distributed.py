import os
import re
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
    assert re.fullmatch(r"Wrote \S+ to \S+\nMeasure .*\nBits .*\n", printed)
    alone, processes = progress(tmp_path / "alone"), progress(out)
    assert processes.steps == -(-alone.steps // 2)
    assert processes.tokens == pytest.approx(alone.tokens, abs=600)

    subprocess.run([*command, "--epochs", "2", "--resume"], check=True)
    assert progress(out).steps == alone.steps
    assert max(progress(out).perplexity) < 1.2 * max(alone.perplexity)
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode
    assert "already holds a run" in failed.stderr


HANGING_RANK = """
import time
from datetime import timedelta
import torch
from koelmo.training.loop import distributed

processes = distributed.ProcessGroup.from_environment()
with processes.initialized(torch.device("cpu")):
    processes.all_reduce_sum(1)
    world = torch.distributed.group.WORLD._get_backend(torch.device("cpu"))
    assert world.options._timeout == distributed.STEP_TIMEOUT <= timedelta(minutes=10)
    model = processes.data_parallel(torch.nn.Linear(1, 1))
    world._set_default_timeout(timedelta(seconds=1))  # only now, since starting may be slow
    processes.on_rank_zero(lambda: time.sleep(3))
    print("prepared", flush=True)
    if processes.is_rank_zero:
        time.sleep(600)
    model(torch.ones(1)).backward()
"""


@pytest.mark.slow
def test_long_preparation_is_awaited_and_a_hung_rank_is_not():
    shared = {"WORLD_SIZE": "2", "LOCAL_RANK": "0", "TORCHELASTIC_RUN_ID": "test"}
    shared |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    command = [sys.executable, "-c", HANGING_RANK]
    with subprocess.Popen(command, env=os.environ | shared | {"RANK": "0"}) as hung:
        try:
            environment = os.environ | shared | {"RANK": "1"}
            waiting = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=120
            )
        finally:
            hung.kill()
    assert waiting.stdout == "prepared\n", waiting.stderr
    assert waiting.returncode
    assert "Timed out" in waiting.stderr
