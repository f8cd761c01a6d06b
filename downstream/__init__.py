"""Vectors put to work. Only the names here are public. Each loads its libraries when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from koelmo.downstream.errors import TaskError

if TYPE_CHECKING:
    from koelmo.downstream.classifier import TextClassifier
    from koelmo.downstream.module import ElmoModule
    from koelmo.downstream.senses import SenseLabeller, group_senses
    from koelmo.downstream.tagger import Tagger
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
    "SenseLabeller": ("senses", "sklearn"),
    "Tagger": ("tagger", "train"),
    "TextClassifier": ("classifier", "sklearn"),
    "group_senses": ("senses", "sklearn"),
}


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
