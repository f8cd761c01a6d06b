"""What a run will do: the user's request, checked, and reconciled with a run that it resumes."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from koelmo.formats.sense_uses import SenseUse
from koelmo.model.folder import CONFIG, HEADS, ModelFolder
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.checksums import read_json
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.sources import Source, find_sources
from koelmo.training.errors import DamagedFileError, TrainingError
from koelmo.training.export.model_card import inherited_notes
from koelmo.training.loop.checkpoint import Adaptation, Checkpoint, History
from koelmo.training.out_folder import PLAN, RUN
from koelmo.training.recipe import PRESETS, Budget, Preset, Recipe
from koelmo.training.tables.learnt import Tables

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
    tokenizer: Tokenizer | None = None  # for a new model, in place of one learnt from the corpus
    tables: Callable[[Corpus], Tables] | None = None  # for a new model, in place of `Tables.learn`
    senses: Sequence[SenseUse] = ()
    resume: bool = False
    overwrite: bool = False
    checkpoint_seconds: float | None = None


def new_plan(request: Request) -> tuple[History, list[Source]]:
    base = _recipe_to_continue(request) if request.start else PRESETS[request.preset or "base"]
    if request.max_new_words is not None and not request.start:
        raise TrainingError("--new-words needs --from. A new model's size is set by --vocabulary.")
    limit = _MAX_NEW_WORDS if request.max_new_words is None else request.max_new_words
    recipe = Recipe(**base.model_dump() | dict(request.settings))
    sources = require_sources(_sources(request, recipe))
    if recipe.lines_per_file:
        logger.info(
            "This preset reads the first %s lines of each file", f"{recipe.lines_per_file:,}"
        )
    history = History(
        preset=None if request.start else request.preset or "base",
        recipe=recipe,
        corpus=[source.record() for source in sources],
        budget=request.budget or Budget(),
        started_from=request.start.manifest.id if request.start else None,
        adaptation=Adaptation(max_new_words=limit) if request.start else None,
        notes=inherited_notes(request.start.manifest) if request.start else "",
    )
    return history, sources


def _recipe_to_continue(request: Request) -> Recipe:
    assert request.start
    manifest = request.start.manifest
    if not request.start.has(HEADS) or manifest.training is None:
        raise TrainingError(
            f"{request.start.path} has no language-model heads, so it cannot be trained"
        )
    fixed = sorted(set(request.settings) - _SETTINGS_ALLOWED_WITH_FROM)
    if request.preset:
        fixed.append("preset")
    if fixed:
        raise TrainingError(
            f"{_flags(fixed)} cannot be set with --from, which keeps the model's own"
        )
    history = _stored_history(manifest.training, request.start.path / CONFIG)
    # A trained model needs smaller steps, or it forgets more than it learns.
    factor = 1.0 if history.started_from else _CONTINUED_LEARNING_RATE_FACTOR
    changes = {"learning_rate": history.recipe.learning_rate * factor, "lines_per_file": None}
    return history.recipe.model_copy(update=changes)


def resumed_plan(
    request: Request, state: Checkpoint | None, under_way: bool
) -> tuple[History, list[Source]]:
    plan = request.out / RUN / PLAN
    history = state.history if state else _stored_history(read_json(plan), plan)
    stored = history.recipe.model_dump()
    changed = [name for name, value in request.settings.items() if stored[name] != value]
    if request.preset and history.preset != request.preset:
        changed.append("preset")
    if request.start and request.start.manifest.id != history.started_from:
        changed.append("from")
    limit = history.adaptation.max_new_words if history.adaptation else 0
    if request.max_new_words not in (None, limit):
        changed.append("new_words")
    if changed:
        raise TrainingError(f"cannot resume: the run was started with another {_flags(changed)}")

    sources = _sources(request, history.recipe)
    current, stored_files = [source.record() for source in sources], history.corpus
    if not request.weights and len(current) == len(stored_files):
        sources = [
            replace(source, weight=old.weight)
            for source, old in zip(sources, stored_files, strict=True)
        ]
        current = [
            replace(new, weight=old.weight) for new, old in zip(current, stored_files, strict=True)
        ]
    if sources and not under_way:
        history.corpus = current
    elif sources and current != stored_files:
        names = (
            ", ".join(sorted({file.name for file in set(current) ^ set(stored_files)}))
            or "the files' order"
        )
        raise TrainingError(
            f"cannot resume: the corpus or its weights changed ({names}). "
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
