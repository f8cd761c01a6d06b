"""Where classes lived in earlier releases. Objects that were pickled then name those paths."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# A released module -> today's modules with its classes. All are under `koelmo`.
MOVED = {
    "downstream.classifier": ["downstream.legacy.dumps", "downstream.classify.classifier"],
    "downstream.classify.ngram_table": ["downstream.features.ngram_table"],
    "downstream.classify.settings": ["downstream.classify.task_json"],
    "downstream.errors": ["model.errors"],
    "downstream.integrations.morphemes": ["downstream.integrations.morpheme_vectors"],
    "downstream.linear": ["downstream.legacy.dumps"],
    "downstream.module": ["downstream.features.module"],
    "downstream.ngrams": ["downstream.legacy.dumps", "downstream.features.ngrams"],
    "downstream.senses": ["downstream.labelling.labeller", "downstream.labelling.occurrences"],
    "downstream.senses.dictionary": [],  # Python imports a path's parents first
    "downstream.senses.dictionary.entries": ["senses.dictionary.entries"],
    "downstream.senses.dictionary.glossary": ["senses.dictionary.glossary"],
    "downstream.senses.labeller": ["downstream.labelling.labeller"],
    "downstream.senses.table": [],
    "downstream.senses.table.sense_table": ["senses.table_folder"],
    "downstream.senses.tagger": ["senses.sense_tagger", "senses.results"],
    "downstream.senses.vectors": ["downstream.labelling.occurrences"],
    "downstream.spans": ["downstream.tagging.spans"],
    "downstream.tag_network": ["downstream.legacy.dumps"],
    "downstream.tagger": ["downstream.legacy.dumps"],
    "downstream.vectorizer": ["downstream.legacy.dumps"],
    # Only an `ElmoModule` names these, after its own path has imported this table.
    "model.elmo_words": ["downstream.legacy.dumps"],
    "model.network.blended_joint_layer": ["model.network.legacy.blended_joint_layer"],
}


def keep_old_paths_importable() -> None:
    """Each old module forwards to the new ones, which are imported when a class is asked for."""
    for old, homes in MOVED.items():
        path = f"koelmo.{old}"

        def forward(name: str, homes: list[str] = homes, path: str = path) -> Any:
            for home in () if name.startswith("__") else homes:
                if found := getattr(import_module(f"koelmo.{home}"), name, None):
                    return found
            raise AttributeError(f"module {path!r} has no attribute {name!r}")

        vars(sys.modules.setdefault(path, ModuleType(path)))["__getattr__"] = forward
