"""The folder that `--out` names. It holds the model's files, and the run's state in `run/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from koelmo.model.folder import MODELS
from koelmo.training.errors import TrainingError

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


@contextmanager
def locked(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out / LOCK, blocking=False):
            yield
    except filelock.Timeout:
        raise TrainingError(f"another koelmo train is writing to {out}") from None
