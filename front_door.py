"""Korean word senses and contextual vectors. This file installs as `koelmo/__init__.py`.

Nothing is loaded until a name is used, so importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from koelmo.downstream import Tagger as Tagger
    from koelmo.downstream import TextClassifier as TextClassifier
    from koelmo.model import Embedder as Embedder
    from koelmo.senses.results import Candidate as Candidate
    from koelmo.senses.results import Gloss as Gloss
    from koelmo.senses.results import Word as Word
    from koelmo.senses.search.matches import Match as Match
    from koelmo.senses.search.matches import find as find
    from koelmo.senses.sense_tagger import SenseTagger as SenseTagger

__version__ = "0.3.0"
_MODULE_OF_NAME = {
    "Embedder": "model",
    "SenseTagger": "senses.sense_tagger",
    **dict.fromkeys(["Word", "Candidate", "Gloss"], "senses.results"),
    **dict.fromkeys(["find", "Match"], "senses.search.matches"),
    **dict.fromkeys(["Tagger", "TextClassifier"], "downstream"),
}
__all__ = list(_MODULE_OF_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'koelmo' has no attribute {name!r}")
    return getattr(import_module(f"koelmo.{_MODULE_OF_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
