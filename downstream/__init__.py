"""Vectors put to work. Only the names here are public. Each loads its libraries when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from koelmo.downstream.errors import TaskError
from koelmo.downstream.moved import keep_old_paths_importable

if TYPE_CHECKING:
    from koelmo.downstream.classify.classifier import TextClassifier
    from koelmo.downstream.module import ElmoModule
    from koelmo.downstream.senses.grouping import group_senses
    from koelmo.downstream.senses.labeller import SenseLabeller
    from koelmo.downstream.tagging.tagger import Tagger
    from koelmo.downstream.vectorizer import ElmoVectorizer

__all__ = [
    "ElmoModule",
    "ElmoVectorizer",
    "SenseLabeller",
    "Tagger",
    "TaskError",
    "TextClassifier",
    "group_senses",
]
_HOMES = {
    "ElmoModule": ("module", "train"),
    "ElmoVectorizer": ("vectorizer", "sklearn"),
    "SenseLabeller": ("senses.labeller", "sklearn"),
    "Tagger": ("tagging.tagger", "train"),
    "TextClassifier": ("classify.classifier", "sklearn"),
    "group_senses": ("senses.grouping", "sklearn"),
}

keep_old_paths_importable()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, extra = _HOMES[name]
    try:
        return getattr(import_module(f"{__name__}.{module}"), name)
    except ModuleNotFoundError as error:
        advice = (
            f'{name} needs the {extra} extra. In koelmo\'s source folder: pip install ".[{extra}]"'
        )
        raise ModuleNotFoundError(advice, name=error.name) from error
