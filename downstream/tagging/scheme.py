"""Converts spans to one BIOES tag per character, and back. Tag 0 is outside."""

from collections.abc import Sequence

import numpy as np

from koelmo.downstream.tagging.spans import Span
from koelmo.model.arrays import Floats, Ids

_BEGIN, _INSIDE, _END, _SINGLE = range(4)


class TagScheme:
    def __init__(self, labels: Sequence[str], *, every_word: bool) -> None:
        self.labels, self.count = list(labels), 1 + 4 * len(labels)
        self._every_word = every_word
        # The outside tag has the label -1 and the place _SINGLE.
        self._label_of, self._place = np.divmod(np.arange(self.count) - 1, 4)
        self._opens = np.isin(self._place, (_BEGIN, _SINGLE))
        self._closes = np.isin(self._place, (_END, _SINGLE))

    def tags(self, offsets: Ids, spans: Sequence[Span]) -> Ids:
        tags = np.zeros(len(offsets), np.int64)
        for span in spans:
            if len(steps := _steps_within(offsets, span.start, span.end)):
                first = 1 + 4 * self.labels.index(span.label)
                tags[steps] = first + _INSIDE
                tags[steps[0]], tags[steps[-1]] = (
                    first + _BEGIN,
                    first + (_END if len(steps) > 1 else _SINGLE),
                )
        return tags

    def spans(self, text: str, offsets: Ids, log_probabilities: Floats) -> list[Span]:
        """The spans of the likeliest well-formed tag sequence.

        A span's confidence is the lowest probability among its characters' tags.
        """
        path = self._viterbi(offsets, log_probabilities)
        probabilities = np.exp(log_probabilities[np.arange(len(path)), path]).tolist()
        firsts = np.flatnonzero(self._opens[path] & (path > 0))
        lasts = np.flatnonzero(self._closes[path] & (path > 0))
        spans = []
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
            start, end = int(offsets[first, 0]), int(offsets[last, 1])
            label, lowest = (
                self.labels[self._label_of[path[last]]],
                min(probabilities[first : last + 1]),
            )
            spans.append(Span(start, end, label, text[start:end], confidence=lowest))
        return spans

    def label_of(
        self, offsets: Ids, log_probabilities: Floats, start: int, end: int
    ) -> tuple[str, float]:
        """The likeliest label for a span whose boundaries are known, and its confidence."""
        probabilities = np.exp(log_probabilities[_steps_within(offsets, start, end), 1:])
        by_label = probabilities.reshape(len(probabilities), len(self.labels), 4).sum(2)
        best = int(np.log(by_label + 1e-9).sum(0).argmax())
        return self.labels[best], float(by_label[:, best].min(initial=1))

    def outside_confidence(
        self, offsets: Ids, log_probabilities: Floats, start: int, end: int
    ) -> float:
        """The confidence that these characters are in no span."""
        outside = log_probabilities[_steps_within(offsets, start, end), 0]
        return float(np.exp(outside.min(initial=0)))

    def _viterbi(self, offsets: Ids, log_probabilities: Floats) -> Ids:
        scores = log_probabilities.copy()
        if self._every_word:  # no character is outside, and a space closes a span
            before_space = np.flatnonzero(offsets[1:, 0] > offsets[:-1, 1])
            scores[:, 0] = scores[before_space[:, None], ~self._closes] = -np.inf
        begin = (1 + 4 * self._label_of).clip(0)
        inside, unless_open = begin + _INSIDE, np.where(self._closes, 0, -np.inf)
        best = np.where(np.arange(self.count) == 0, 0.0, -np.inf)
        came_from = np.empty(scores.shape, np.min_scalar_type(self.count))
        for step, score in enumerate(scores):
            continued = begin + (best[inside] > best[begin])
            came_from[step] = before = np.where(
                self._opens, (best + unless_open).argmax(), continued
            )
            best = best[before] + score
        path, tag = np.empty(len(scores), np.int64), (best + unless_open).argmax()
        for step in reversed(range(len(scores))):
            path[step], tag = tag, came_from[step, tag]
        return path


def _steps_within(offsets: Ids, start: int, end: int) -> Ids:
    return np.flatnonzero((offsets[:, 0] < end) & (offsets[:, 1] > start))
