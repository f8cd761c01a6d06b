"""Where classes lived in earlier releases. Objects that were pickled then name those paths."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# A released module, under `koelmo.downstream` -> today's modules with its classes, under `koelmo`.
MOVED = {
    "classifier": ["downstream.classify.classifier"],
    "linear": ["downstream.classify.linear"],
    "module": ["downstream.features.module"],
    "ngrams": ["downstream.features.ngrams"],
    "senses": ["downstream.labelling.labeller", "downstream.labelling.grouping"],
    "senses.dictionary.entries": ["senses.dictionary.entries"],
    "senses.dictionary.glossary": ["senses.dictionary.glossary"],
    "senses.labeller": ["downstream.labelling.labeller"],
    "senses.table.sense_table": ["senses.table.sense_table"],
    "senses.tagger": ["senses.sense_tagger"],
    "senses.vectors": ["downstream.labelling.occurrences"],
    "spans": ["downstream.tagging.spans"],
    "tag_network": ["downstream.tagging.network"],
    "tagger": ["downstream.tagging.tagger"],
    "text_vectors": ["downstream.features.text_vectors"],
    "vectorizer": ["downstream.features.vectorizer"],
}


def keep_old_paths_importable() -> None:
    """Each old module forwards to the new ones, which are imported when a class is asked for."""
    for old, homes in MOVED.items():
        path = f"{__package__}.{old}"

        def forward(name: str, homes: list[str] = homes, path: str = path) -> Any:
            for home in () if name.startswith("__") else homes:
                if found := getattr(import_module(f"koelmo.{home}"), name, None):
                    return found
            raise AttributeError(f"module {path!r} has no attribute {name!r}")

        vars(sys.modules.setdefault(path, ModuleType(path)))["__getattr__"] = forward
