"""Where training runs, and in what precision."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, Self

import torch

from koelmo.model.runtime.threads import usable_cpus
from koelmo.training.errors import TrainingError
from koelmo.training.loop.distributed import ProcessGroup

logger = logging.getLogger(__name__)

Precision = Literal["auto", "float32", "mixed"]

_MAX_LOADER_WORKERS = 4


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    mixed: bool = False
    scales_loss: bool = False
    loader_workers: int = 0
    processes: ProcessGroup = field(default_factory=ProcessGroup)

    @classmethod
    def choose(cls, device: str, precision: Precision, threads: int | None) -> Self:
        if device == "cuda" and not torch.cuda.is_available():
            raise TrainingError("--device cuda: this torch finds no CUDA device")
        cuda, processes = (
            device != "cpu" and torch.cuda.is_available(),
            ProcessGroup.from_environment(),
        )
        torch.set_num_threads(threads or min(usable_cpus(), torch.get_num_threads()))
        if cuda:
            torch.cuda.set_device(processes.local_rank)
        mixed = _has_fast_bfloat16(cuda) if precision == "auto" else precision == "mixed"
        if processes.is_rank_zero:
            logger.info(
                "Training on %s in %s%s",
                "CUDA" if cuda else f"{torch.get_num_threads()} CPU thread(s)",
                "mixed precision" if mixed else "float32",
                f", in each of {processes.size} processes" if processes.size > 1 else "",
            )
        if not cuda:
            return cls(torch.device("cpu"), mixed, processes=processes)
        # Autocast runs cuDNN's cells in float16 whatever it is told, so the loss is scaled.
        loader_workers = min(_MAX_LOADER_WORKERS, usable_cpus())
        return cls(
            torch.device("cuda", processes.local_rank), mixed, mixed, loader_workers, processes
        )

    @contextmanager
    def in_use(self) -> Iterator[None]:
        torch.set_flush_denormal(True)  # saturated gates give denormals, which are very slow
        try:
            with self.processes.initialized(self.device):
                yield
        finally:
            torch.set_flush_denormal(False)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed)

    def scaler(self) -> torch.amp.GradScaler:
        return torch.amp.GradScaler(self.device.type, init_scale=1024, enabled=self.scales_loss)


def _has_fast_bfloat16(cuda: bool) -> bool:
    if cuda:
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
