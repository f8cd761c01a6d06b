"""The processes that train one model together: those that `torchrun` started, or this one alone."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import torch
from torch import distributed, nn

from koelmo.training.errors import TrainingError

_LONGEST_PREPARATION = timedelta(days=2)


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    local_rank: int = 0

    @classmethod
    def from_environment(cls) -> Self:
        if not distributed.is_available() or not distributed.is_torchelastic_launched():
            return cls()
        return cls(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))

    @property
    def leads(self) -> bool:
        """The leader alone prepares the corpus, reports and writes."""
        return self.rank == 0

    @contextmanager
    def joined(self, device: torch.device) -> Iterator[None]:
        if self.size == 1:
            yield
            return
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=_LONGEST_PREPARATION)
        try:
            yield
        finally:
            distributed.destroy_process_group()

    def led(self, work: Callable[[], object]) -> None:
        """The leader does the work while the others wait. If it fails, they all stop."""
        failed = 1.0
        try:
            if self.leads:
                work()
            failed = 0.0
        finally:
            [failures] = self.summed(failed)
        if failures:
            raise TrainingError("the leading process failed, and says why")

    def summed(self, *numbers: float) -> list[float]:
        totals = torch.tensor(numbers, dtype=torch.float64)
        if self.size > 1:
            distributed.all_reduce(totals)
        return totals.tolist()

    def sharing_gradients(self, module: nn.Module) -> nn.Module:
        if self.size == 1:
            return module
        # The buffers never change, and the word table is one of them.
        return nn.parallel.DistributedDataParallel(module, broadcast_buffers=False)
