"""Turns what a caller passed into plain lists of valid text, or says which item is wrong."""

from collections.abc import Iterable, Mapping
from typing import Any


def checked_texts(texts: Iterable[str], name: str = "texts") -> list[str]:
    checked = list(checked_iterable(texts, name, "strings"))
    for index, text in enumerate(checked):
        if not isinstance(text, str):
            raise TypeError(f"{name}[{index}] must be a string, not {type(text).__name__}")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise ValueError(
                f"{name}[{index}] is not valid Unicode: character {error.start} is a lone surrogate"
            ) from None
    return checked


def checked_token_lists(sentences: Iterable[Iterable[str]]) -> list[list[str]]:
    listed = checked_iterable(sentences, "tokens", "lists of strings")
    return [checked_texts(tokens, f"tokens[{index}]") for index, tokens in enumerate(listed)]


def checked_iterable(items: object, name: str, of: str) -> Iterable[Any]:
    """It reads no item, so a stream stays whole."""
    # Each of these can be iterated, but gives characters, keys or column names.
    misleading = isinstance(items, str | bytes | Mapping) or hasattr(items, "columns")
    if misleading or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list of {of}, not {type(items).__name__}")
    return items
