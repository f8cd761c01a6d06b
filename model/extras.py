"""Tells the user which optional extra holds a library that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

_EXTRA_OF_LIBRARY = {
    **dict.fromkeys(["torch", "onnx", "tensorboard"], "train"),
    **dict.fromkeys(["sklearn", "scipy"], "sklearn"),
    "gensim": "word2vec",
    "matplotlib": "plot",
    "ray": "ray",
    "spacy": "spacy",
    "transformers": "peers",
}


class MissingExtraError(ModuleNotFoundError):
    """Its message is one line that says what to install."""


@contextmanager
def needs_extra(feature: str) -> Iterator[None]:
    """Wraps imports of optional libraries. It also works as a function's decorator."""
    try:
        yield
    except MissingExtraError:
        raise
    except ModuleNotFoundError as error:
        if (extra := _EXTRA_OF_LIBRARY.get((error.name or "").partition(".")[0])) is None:
            raise
        install = f'In koelmo\'s source folder: pip install ".[{extra}]"'
        raise MissingExtraError(
            f"{feature} needs the {extra} extra. {install}", name=error.name
        ) from error
