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
_FIRST_WITH_TENSOR_CORES = (7, 0)  # a CUDA compute capability; older GPUs gain little from float16


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    autocast_dtype: torch.dtype | None = None  # None trains in float32
    scales_loss: bool = False
    loader_workers: int = 0
    processes: ProcessGroup = field(default_factory=ProcessGroup)

    @classmethod
    def choose(cls, device: str, precision: Precision, threads: int | None) -> Self:
        if device == "cuda" and not torch.cuda.is_available():
            raise TrainingError("--device cuda: this torch finds no CUDA device")
        cuda = device != "cpu" and torch.cuda.is_available()
        processes = ProcessGroup.from_environment()
        torch.set_num_threads(threads or min(usable_cpus(), torch.get_num_threads()))
        if cuda:
            torch.cuda.set_device(processes.local_rank)
        dtype = _autocast_dtype(precision, cuda)
        if processes.is_rank_zero:
            logger.info(
                "Training on %s in %s%s",
                "CUDA" if cuda else f"{torch.get_num_threads()} CPU thread(s)",
                f"mixed precision ({str(dtype).removeprefix('torch.')})" if dtype else "float32",
                f", in each of {processes.size} processes" if processes.size > 1 else "",
            )
        if not cuda:
            return cls(torch.device("cpu"), dtype, processes=processes)
        return cls(
            torch.device("cuda", processes.local_rank),
            dtype,
            # With bfloat16 too, since autocast always runs cuDNN's recurrent cells in float16.
            scales_loss=dtype is not None,
            loader_workers=min(_MAX_LOADER_WORKERS, usable_cpus()),
            processes=processes,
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
        dtype = self.autocast_dtype
        return torch.autocast(self.device.type, dtype, enabled=dtype is not None)

    def scaler(self) -> torch.amp.GradScaler:
        return torch.amp.GradScaler(self.device.type, init_scale=1024, enabled=self.scales_loss)


def _autocast_dtype(precision: Precision, cuda: bool) -> torch.dtype | None:
    if not cuda:
        dtype, is_fast = torch.bfloat16, torch.cpu._is_avx512_bf16_supported()
    elif torch.cuda.is_bf16_supported(including_emulation=False):
        dtype, is_fast = torch.bfloat16, True
    else:  # a T4, for example
        dtype = torch.float16
        is_fast = torch.cuda.get_device_capability() >= _FIRST_WITH_TENSOR_CORES
    return dtype if precision == "mixed" or (precision == "auto" and is_fast) else None
