"""Where classes lived in earlier releases. Objects dumped with joblib name those paths."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Old module -> class -> its module today. Both are under `koelmo.downstream`.
MOVED = {
    "classifier": {"TextClassifier": "classify.classifier", "Scores": "classify.classifier"},
    "linear": {"Linear": "classify.linear"},
    "senses": {
        "SenseLabeller": "senses.labeller",
        "Sense": "senses.labeller",
        "Occurrence": "senses.vectors",
        "group_senses": "senses.grouping",
    },
    "spans": {"Span": "tagging.spans"},
    "tagger": {"Tagger": "tagging.tagger"},
    "tag_network": {"TagNetwork": "tagging.network"},
}


def keep_old_paths_importable() -> None:
    """Each old module forwards to the new one, which is imported only when a class is asked for."""
    for old, homes in MOVED.items():
        path = f"{__package__}.{old}"
        if old == "senses":  # a package now, under the same name
            module = import_module(path)
        else:
            module = sys.modules.setdefault(path, ModuleType(path))

        def forward(name: str, homes: dict[str, str] = homes, path: str = path) -> Any:
            if name not in homes:
                raise AttributeError(f"module {path!r} has no attribute {name!r}")
            return getattr(import_module(f"{__package__}.{homes[name]}"), name)

        vars(module)["__getattr__"] = forward
