"""Spans to a tag a step, and back. Tag 0 is outside; a label has begin, inside, end and only."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from koelmo.downstream.tagging.spans import Span
from koelmo.model.arrays import Floats

_BEGIN, _INSIDE, _END, _ONLY = range(4)

Numbers = NDArray[np.int64]


class TagScheme:
    def __init__(self, labels: Sequence[str], *, every_word: bool) -> None:
        self.labels, self.count = list(labels), 1 + 4 * len(labels)
        self._every_word = every_word
        self._label_of, self._place = np.divmod(
            np.arange(self.count) - 1, 4
        )  # outside is (-1, only)
        self._opens = np.isin(self._place, (_BEGIN, _ONLY))
        self._closes = np.isin(self._place, (_END, _ONLY))

    def tags(self, offsets: Numbers, spans: Sequence[Span]) -> Numbers:
        tags = np.zeros(len(offsets), np.int64)
        for span in spans:
            if len(steps := _steps_within(offsets, span.start, span.end)):
                first = 1 + 4 * self.labels.index(span.label)
                tags[steps] = first + _INSIDE
                tags[steps[0]], tags[steps[-1]] = (
                    first + _BEGIN,
                    first + (_END if len(steps) > 1 else _ONLY),
                )
        return tags

    def spans(self, text: str, offsets: Numbers, log_probabilities: Floats) -> list[Span]:
        """The likeliest well-formed reading."""
        spans, start = [], 0
        for (begin, end), tag in zip(
            offsets.tolist(), self._viterbi(offsets, log_probabilities), strict=True
        ):
            start = begin if self._opens[tag] else start
            if tag and self._closes[tag]:
                spans.append(Span(start, end, self.labels[self._label_of[tag]], text[start:end]))
        return spans

    def label_of(self, offsets: Numbers, log_probabilities: Floats, start: int, end: int) -> str:
        """The likeliest label for a span whose ends are known."""
        probabilities = np.exp(log_probabilities[_steps_within(offsets, start, end), 1:])
        by_label = probabilities.reshape(len(probabilities), len(self.labels), 4).sum(2)
        return self.labels[int(np.log(by_label + 1e-9).sum(0).argmax())]

    def _viterbi(self, offsets: Numbers, log_probabilities: Floats) -> list[int]:
        scores = log_probabilities.astype(np.float64)
        if self._every_word:
            scores[:, 0] = -np.inf
            scores[
                np.flatnonzero(offsets[1:, 0] > offsets[:-1, 1])[:, None], ~self._closes
            ] = -np.inf
        begin = (1 + 4 * self._label_of).clip(0)
        best, came_from = np.where(np.arange(self.count) == 0, 0.0, -np.inf), []
        for step in scores:
            closed = np.where(self._closes, best, -np.inf).argmax()
            continued = begin + (best[begin + _INSIDE] > best[begin])
            came_from.append(np.where(self._opens, closed, continued))
            best = best[came_from[-1]] + step
        path = [int(np.where(self._closes, best, -np.inf).argmax())]
        for previous in reversed(came_from):
            path.append(int(previous[path[-1]]))
        return path[-2::-1] if came_from else []


def _steps_within(offsets: Numbers, start: int, end: int) -> Numbers:
    return np.flatnonzero((offsets[:, 0] < end) & (offsets[:, 1] > start))
