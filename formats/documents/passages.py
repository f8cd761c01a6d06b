"""What every reader of a document yields."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Soft hyphens, zero-width spaces and marks of direction, which would hide the word they are in.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


class Passage(NamedTuple):
    """A paragraph, a cue or a message."""

    text: str
    place: str | None  # "00:01:02", "page 3" or "paragraph 12". None if `line` says it best
    details: tuple[str | int, ...] = ()  # the values of its format's own columns
    line: int | None = None  # as an editor shows it


def tidy(text: str) -> str:
    """With single spaces, and no blank lines."""
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).split("\n"))
    return "\n".join(filter(None, lines))


def numbered(paragraphs: Iterable[str], prefix: str = "") -> Iterator[Passage]:
    for number, text in enumerate(filter(None, map(tidy, paragraphs)), 1):
        yield Passage(text, f"{prefix}paragraph {number}")
