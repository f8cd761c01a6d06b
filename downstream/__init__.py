"""Vectors put to work. Only the names here are public. Each loads its libraries when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from koelmo.downstream.errors import TaskError
from koelmo.downstream.extras import needs_extra
from koelmo.downstream.moved import keep_old_paths_importable

if TYPE_CHECKING:
    from koelmo.downstream.classify.classifier import TextClassifier
    from koelmo.downstream.integrations.morphemes import embed_morphemes
    from koelmo.downstream.integrations.spacy_factories import spacy_pipeline as spacy_pipeline
    from koelmo.downstream.module import ElmoModule
    from koelmo.downstream.senses.grouping import group_senses
    from koelmo.downstream.senses.labeller import SenseLabeller
    from koelmo.downstream.senses.tagger import SenseTagger
    from koelmo.downstream.tagging.tagger import Tagger
    from koelmo.downstream.vectorizer import ElmoVectorizer

# `spacy_pipeline` is left out: a star import must keep working where spaCy is not installed.
__all__ = [
    "ElmoModule",
    "ElmoVectorizer",
    "SenseLabeller",
    "SenseTagger",
    "Tagger",
    "TaskError",
    "TextClassifier",
    "embed_morphemes",
    "group_senses",
]
_MODULE_OF_NAME = {
    "ElmoModule": "module",
    "ElmoVectorizer": "vectorizer",
    "SenseLabeller": "senses.labeller",
    "SenseTagger": "senses.tagger",
    "Tagger": "tagging.tagger",
    "TextClassifier": "classify.classifier",
    "embed_morphemes": "integrations.morphemes",
    "group_senses": "senses.grouping",
    "spacy_pipeline": "integrations.spacy_factories",
}

keep_old_paths_importable()


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra(name):
        return getattr(import_module(f"{__name__}.{_MODULE_OF_NAME[name]}"), name)
