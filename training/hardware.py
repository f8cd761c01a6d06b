"""Where training runs, and in what precision."""

import logging
from dataclasses import dataclass
from typing import Literal, Self

import torch

from koelmo.model.cpus import usable_cpus
from koelmo.training.errors import TrainingError

logger = logging.getLogger(__name__)

Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    @classmethod
    def choose(cls, device: str, precision: Precision, threads: int | None) -> Self:
        if device == "cuda" and not torch.cuda.is_available():
            raise TrainingError("--device cuda: this torch finds no CUDA device")
        cuda = device != "cpu" and torch.cuda.is_available()
        torch.set_num_threads(threads or min(usable_cpus(), torch.get_num_threads()))
        torch.set_flush_denormal(True)  # saturated gates give denormals, which are very slow
        bfloat16 = _has_fast_bfloat16(cuda) if precision == "auto" else precision == "bfloat16"
        logger.info(
            "Training on %s in %s",
            "CUDA" if cuda else f"{torch.get_num_threads()} CPU thread(s)",
            "mixed precision" if bfloat16 else "float32",
        )
        return cls(torch.device("cuda" if cuda else "cpu"), bfloat16)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)


def _has_fast_bfloat16(cuda: bool) -> bool:
    # On CUDA, autocast runs cuDNN's cells in float16 whatever it is told, so it is opt-in there.
    return not cuda and bool(torch.cpu._is_avx512_bf16_supported())
