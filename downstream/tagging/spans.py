"""Labelled spans of text: what a tagger learns from, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from koelmo.model.errors import TaskError
from koelmo.model.public import public


class _SpanItems(NamedTuple):
    start: int
    end: int
    label: str
    text: str


@public("koelmo.downstream")
class Span(_SpanItems):
    """A tuple of `start`, `end`, `label` and `text`. Offsets count code points of the given text.

    A predicted span also has a `confidence` from 0 to 1. That is an attribute and not a tuple
    item, so it takes no part in unpacking, comparing or hashing.
    """

    confidence: float | None = None

    def __new__(
        cls, start: int, end: int, label: str, text: str, *, confidence: float | None = None
    ) -> Self:
        span = super().__new__(cls, start, end, label, text)
        if confidence is not None:
            span.confidence = confidence
        return span

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**(self._asdict() | vars(self) | changes))


@dataclass(frozen=True)
class Example:
    text: str
    spans: list[Span]
    line: int | None = field(default=None, compare=False)  # where it starts in its file, from 1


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
