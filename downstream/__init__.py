"""Vectors put to work. Only the names here are public. Each loads its libraries when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from koelmo.downstream.legacy.moved import keep_old_paths_importable

if TYPE_CHECKING:
    from koelmo.downstream.classify.classifier import Scores, TextClassifier
    from koelmo.downstream.features.module import ElmoModule
    from koelmo.downstream.features.vectorizer import ElmoVectorizer
    from koelmo.downstream.integrations.morpheme_vectors import MorphemeEmbedding, embed_morphemes
    from koelmo.downstream.integrations.spacy_factories import spacy_pipeline as spacy_pipeline
    from koelmo.downstream.labelling.grouping import group_senses
    from koelmo.downstream.labelling.labeller import Sense, SenseLabeller
    from koelmo.downstream.labelling.occurrences import Occurrence
    from koelmo.downstream.tagging.spans import Span
    from koelmo.downstream.tagging.tagger import Tagger
    from koelmo.model.errors import TaskError
    from koelmo.senses.sense_tagger import SenseTagger

# `spacy_pipeline` is left out: a star import must keep working where spaCy is not installed.
__all__ = [
    "ElmoModule",
    "ElmoVectorizer",
    "MorphemeEmbedding",
    "Occurrence",
    "Scores",
    "Sense",
    "SenseLabeller",
    "SenseTagger",
    "Span",
    "Tagger",
    "TaskError",
    "TextClassifier",
    "embed_morphemes",
    "group_senses",
]
_MODULE_OF_NAME = {
    "ElmoModule": "downstream.features.module",
    "ElmoVectorizer": "downstream.features.vectorizer",
    "MorphemeEmbedding": "downstream.integrations.morpheme_vectors",
    "Occurrence": "downstream.labelling.occurrences",
    "Scores": "downstream.classify.classifier",
    "Sense": "downstream.labelling.labeller",
    "SenseLabeller": "downstream.labelling.labeller",
    "SenseTagger": "senses.sense_tagger",
    "Span": "downstream.tagging.spans",
    "Tagger": "downstream.tagging.tagger",
    "TaskError": "model.errors",
    "TextClassifier": "downstream.classify.classifier",
    "embed_morphemes": "downstream.integrations.morpheme_vectors",
    "group_senses": "downstream.labelling.grouping",
    "spacy_pipeline": "downstream.integrations.spacy_factories",
}

keep_old_paths_importable()


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Not above: it would load onnxruntime for every spaCy pipeline, through our entry point.
    from koelmo.model.extras import needs_extra

    with needs_extra(name):
        return getattr(import_module(f"koelmo.{_MODULE_OF_NAME[name]}"), name)
