"""The folder that `--out` names. It holds the model's files, and the run's state in `run/`."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from koelmo.formats.atomic import write_together
from koelmo.model.errors import ModelError
from koelmo.model.folder import CARD, CONFIG, Manifest, ModelFolder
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
    """Replacing a model needs `overwrite`. A folder with other files is always refused."""
    if out.exists() and not out.is_dir():
        raise TrainingError(f"{out} is a file. --out must name a folder.")
    if _model_files(out):
        if not overwrite:
            raise TrainingError(f"{out} already holds a model. Pass --overwrite to replace it.")
    elif not (out / LOCK).exists() and not holds_run(out) and any(out.glob("[!.]*")):
        raise TrainingError(f"{out} holds other files. Name an empty or new folder with --out.")


def model_name(name: str | None, out: Path) -> str:
    return re.sub(r"[^\w.-]+", "-", name or out.resolve().name).strip("-") or "model"


def write_model(
    out: Path,
    manifest: Manifest,
    files: Mapping[str, bytes],
    card: str,
    check: Callable[[Path], None],
) -> None:
    """`check` runs on a temporary copy first, so a bad model never replaces a good one."""
    # The config goes last: until it is there, the folder does not open as a model.
    contents = {**files, CARD: card.encode(), CONFIG: manifest.to_bytes()}
    with tempfile.TemporaryDirectory(prefix="koelmo-") as scratch:
        for name, content in contents.items():
            (Path(scratch) / name).write_bytes(content)
        check(Path(scratch))

    stale, is_new = _model_files(out) - set(contents), not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        write_together({out / name: content for name, content in contents.items()})
    except OSError:
        if is_new:
            shutil.rmtree(out)
        raise
    for file in out.iterdir():
        if file.name in stale:
            file.unlink()


def _model_files(out: Path) -> set[str]:
    with contextlib.suppress(ModelError):
        return {CONFIG, *ModelFolder(out).manifest.sha256}
    return set()
