"""What a run will do: the user's request, checked, and reconciled with a run that it resumes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from koelmo.formats.sense_uses import SenseUse
from koelmo.model.folder import CONFIG, HEADS, ModelFolder
from koelmo.training.checksums import read_json
from koelmo.training.data.sources import Source, find_sources
from koelmo.training.errors import DamagedFileError, TrainingError
from koelmo.training.export.model_card import inherited_notes
from koelmo.training.loop.checkpoint import Adaptation, Checkpoint, History
from koelmo.training.out_folder import PLAN, RUN, check_writable
from koelmo.training.recipe import PRESETS, Budget, Preset, Recipe

logger = logging.getLogger(__name__)

_SETTINGS_ALLOWED_WITH_FROM = {"batch_tokens", "learning_rate", "seed"}
_CONTINUED_LEARNING_RATE_FACTOR = 0.25
_MAX_NEW_WORDS = 5000


@dataclass(frozen=True)
class Request:
    """What the user asked for. On a resume, whatever is left out comes from the run itself."""

    corpus: Sequence[Path]
    out: Path
    preset: Preset | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # fields of `Recipe`
    budget: Budget | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    encoding: str | None = None
    column: str | None = None
    start: ModelFolder | None = None
    max_new_words: int | None = None
    senses: Sequence[SenseUse] = ()
    resume: bool = False
    overwrite: bool = False
    checkpoint_seconds: float | None = None


def new_plan(request: Request, under_way: bool) -> tuple[History, list[Source]]:
    if under_way and not request.overwrite:
        raise TrainingError(
            f"{request.out} already holds a run or its model. "
            "Pass --resume to continue it, or --overwrite to start again."
        )
    check_writable(request.out, overwrite=request.overwrite)
    start, preset = request.start, request.preset or "base"
    base = _recipe_to_continue(start, request) if start else PRESETS[preset]
    if request.max_new_words is not None and not start:
        raise TrainingError("--new-words needs --from. A new model's size is set by --vocabulary.")
    recipe = Recipe(**base.model_dump() | dict(request.settings))
    sources = require_sources(_sources(request, recipe))
    if recipe.lines_per_file:
        logger.info("This preset reads each file's first %s lines", f"{recipe.lines_per_file:,}")
    files = [source.record() for source in sources]
    history = History(preset=preset, recipe=recipe, corpus=files, budget=request.budget or Budget())
    if start:
        limit = _MAX_NEW_WORDS if request.max_new_words is None else request.max_new_words
        history.preset, history.adaptation = None, Adaptation(max_new_words=limit)
        history.started_from, history.notes = start.manifest.id, inherited_notes(start.manifest)
    return history, sources


def _recipe_to_continue(start: ModelFolder, request: Request) -> Recipe:
    if not start.has(HEADS) or start.manifest.training is None:
        raise TrainingError(f"{start.path} has no language-model heads, so it cannot be trained")
    fixed = sorted(set(request.settings) - _SETTINGS_ALLOWED_WITH_FROM)
    if flags := _flags([*fixed, "preset"] if request.preset else fixed):
        raise TrainingError(f"{flags} cannot be set with --from, which keeps the model's own")
    history = _stored_history(start.manifest.training, start.path / CONFIG)
    # A trained model needs smaller steps, or it forgets more than it learns.
    factor = 1.0 if history.started_from else _CONTINUED_LEARNING_RATE_FACTOR
    changes = {"learning_rate": history.recipe.learning_rate * factor, "lines_per_file": None}
    return history.recipe.model_copy(update=changes)


def resumed_plan(
    request: Request, state: Checkpoint | None, under_way: bool
) -> tuple[History, list[Source]]:
    plan = request.out / RUN / PLAN
    history = state.history if state else _stored_history(read_json(plan), plan)
    limit = history.adaptation.max_new_words if history.adaptation else 0
    asked_and_stored = {
        **{name: (new, getattr(history.recipe, name)) for name, new in request.settings.items()},
        "preset": (request.preset, history.preset),
        "from": (request.start and request.start.manifest.id, history.started_from),
        "new_words": (request.max_new_words, limit),
    }
    if changed := [name for name, (new, old) in asked_and_stored.items() if new not in (None, old)]:
        raise TrainingError(f"cannot resume: the run was started with another {_flags(changed)}")

    sources, stored = _sources(request, history.recipe), history.corpus
    if not request.weights and len(sources) == len(stored):
        sources = [replace(s, weight=old.weight) for s, old in zip(sources, stored, strict=True)]
    current = [source.record() for source in sources]
    if sources and not under_way:
        history.corpus = current
    elif sources and current != stored:
        names = ", ".join(sorted({file.name for file in set(current) ^ set(stored)}))
        raise TrainingError(
            f"cannot resume: the corpus or its weights changed ({names or 'their order'}). "
            "To continue with other text, export this run and train with --from."
        )
    history.budget = request.budget or history.budget
    return history, sources


def _stored_history(content: Mapping[str, Any], path: Path) -> History:
    try:
        return History.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise DamagedFileError(path, reason) from error


def _sources(request: Request, recipe: Recipe) -> list[Source]:
    if not request.corpus:
        return []
    return find_sources(
        request.corpus, request.weights, request.encoding, recipe.lines_per_file, request.column
    )


def require_sources(sources: list[Source]) -> list[Source]:
    if not sources:
        raise TrainingError("name the corpus: text files, or folders of them")
    return sources


def _flags(settings: Sequence[str]) -> str:
    return ", ".join("--" + name.replace("_", "-") for name in settings)
