"""The folder that `--out` names. It holds the model's files, and the run's state in `run/`."""

import re
from pathlib import Path

from koelmo.model.folder import MODELS

RUN = "run"
PLAN = "plan.json"
CHECKPOINT = "checkpoint.safetensors"
CORPUS = "corpus"
CURVES = "tensorboard"
LOCK = ".koelmo.lock"


def holds_run(out: Path) -> bool:
    return (out / RUN / PLAN).is_file() or (out / RUN / CHECKPOINT).is_file()


def check_writable(out: Path, *, overwrite: bool) -> None:
    """Replacing a model needs `overwrite`. Other files are allowed only beside a model or a run."""
    MODELS.check_writable(out, overwrite=overwrite, shared=(out / LOCK).exists() or holds_run(out))


def model_name(name: str | None, out: Path) -> str:
    return re.sub(r"[^\w.-]+", "-", name or out.resolve().name).strip("-") or "model"
