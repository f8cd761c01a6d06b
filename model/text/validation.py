"""Turns what a caller passed into plain lists of valid text, or says which item is wrong."""

from collections.abc import Iterable, Mapping
from typing import Any


def checked_texts(texts: Iterable[str], name: str = "texts") -> list[str]:
    checked = _as_list(texts, name, "strings")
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
    listed = _as_list(sentences, "tokens", "lists of strings")
    return [checked_texts(tokens, f"tokens[{index}]") for index, tokens in enumerate(listed)]


def _as_list(items: object, name: str, of: str) -> list[Any]:
    # Each of these can be iterated, but gives characters, keys or column names.
    misleading = isinstance(items, str | bytes | Mapping) or hasattr(items, "columns")
    if misleading or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list of {of}, not {type(items).__name__}")
    return list(items)
