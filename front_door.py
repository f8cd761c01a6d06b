"""Korean word senses and contextual vectors. This file installs as `koelmo/__init__.py`.

Nothing is loaded until a name is used, so importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from koelmo.downstream import Tagger, TextClassifier
    from koelmo.model import Embedder
    from koelmo.senses.sense_tagger import SenseTagger

__version__ = "0.3.0"
__all__ = ["Embedder", "SenseTagger", "Tagger", "TextClassifier"]
_MODULE_OF_NAME = {
    "Embedder": "model",
    "SenseTagger": "senses.sense_tagger",
    "Tagger": "downstream",
    "TextClassifier": "downstream",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'koelmo' has no attribute {name!r}")
    return getattr(import_module(f"koelmo.{_MODULE_OF_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
