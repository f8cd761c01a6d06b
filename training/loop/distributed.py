"""The processes that train one model together: those that `torchrun` started, or this one alone."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import torch
from torch import distributed, nn

from koelmo.training.errors import TrainingError

# The longest wait for another process during training. It covers rank 0 saving a checkpoint.
STEP_TIMEOUT = timedelta(minutes=5)
_PREPARATION_TIMEOUT = timedelta(days=2)


@dataclass(frozen=True)
class ProcessGroup:
    rank: int = 0
    size: int = 1
    local_rank: int = 0

    @classmethod
    def from_environment(cls) -> Self:
        if not distributed.is_available() or not distributed.is_torchelastic_launched():
            return cls()
        return cls(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))

    @property
    def is_rank_zero(self) -> bool:
        """Rank 0 alone prepares the corpus, reports and writes."""
        return self.rank == 0

    @contextmanager
    def initialized(self, device: torch.device) -> Iterator[None]:
        if self.size == 1:
            yield
            return
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=STEP_TIMEOUT)
        try:
            yield
        finally:
            distributed.destroy_process_group()

    def on_rank_zero(self, work: Callable[[], object]) -> None:
        """Rank 0 does the work, perhaps for hours, while the rest wait. If it fails, all stop."""
        if self.size == 1:
            work()
            return
        # A timeout belongs to a group, so this one wait gets a group of its own.
        patient = distributed.new_group(backend="gloo", timeout=_PREPARATION_TIMEOUT)
        failed = torch.ones(1)
        try:
            if self.is_rank_zero:
                work()
            failed.zero_()
        finally:
            distributed.broadcast(failed, src=0, group=patient)
        if failed:
            raise TrainingError("the process of rank 0 failed. Its own message has the cause.")

    def all_reduce_sum(self, *numbers: float) -> list[float]:
        totals = torch.tensor(numbers, dtype=torch.float64)
        if self.size > 1:
            distributed.all_reduce(totals)
        return totals.tolist()

    def data_parallel(self, module: nn.Module) -> nn.Module:
        if self.size == 1:
            return module
        # The buffers never change, and the word table is one of them. Older torch lacks the
        # argument's new name.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return nn.parallel.DistributedDataParallel(module, broadcast_buffers=False)
