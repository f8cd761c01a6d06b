"""Labelled spans of text: what a tagger learns from, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from koelmo.downstream.errors import TaskError


class Span(NamedTuple):
    """`start` and `end` count code points into the text as it was given."""

    start: int
    end: int
    label: str
    text: str


@dataclass(frozen=True)
class Example:
    text: str
    spans: list[Span]


def trimmed(text: str, spans: Sequence[Sequence[int | str]]) -> list[Span]:
    """Without the white space at their ends, in order, and checked."""
    result: list[Span] = []
    for start, end, label in sorted((int(s[0]), int(s[1]), s[2]) for s in spans):
        if not isinstance(label, str) or not label.strip():
            raise TaskError(f"the span from {start} to {end} of {text[:40]!r} has an empty label")
        if not (result[-1].end if result else 0) <= start <= end <= len(text):
            raise TaskError(
                f"the span from {start} to {end} overlaps another, or is outside {text[:40]!r}"
            )
        if inside := text[start:end].strip():
            start = text.index(inside, start)
            result.append(Span(start, start + len(inside), label, inside))
    return result
