"""A fitted classifier's character n-grams as TF-IDF features, in numpy alone.

It computes what `ngrams.naive_bayes_ngrams` does in scikit-learn, but looks up all the
n-grams of many texts at once.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Ids

LONGEST_NGRAM = 4
_UNKNOWN = 1  # the digit of a character that is in no n-gram; 0 pads the short n-grams

Keys = NDArray[np.uint64]


def without_spaces(text: str) -> str:
    """Folded, with a space only at each end. Korean writers place their spaces as they like."""
    joined = "".join(unicodedata.normalize("NFC", text).lower().split())
    return f" {joined} " if joined else " "


class NgramTable:
    """An n-gram's key is the number whose digits are its characters' places in the alphabet."""

    def __init__(self, ngrams: list[str], idf: Floats) -> None:
        self.ngrams, self.idf = ngrams, idf
        points = _code_points(ngrams)
        self._alphabet = np.unique(points)
        self._base = np.uint64(len(self._alphabet) + 2)
        lengths = np.fromiter(map(len, ngrams), np.int64, len(ngrams))
        digits, starts = self._digits(points), np.cumsum(lengths) - lengths
        keys = np.zeros(len(ngrams), np.uint64)
        for place in range(LONGEST_NGRAM):
            longer = lengths > place
            keys[longer] = keys[longer] * self._base + digits[starts[longer] + place]
        self._columns = np.argsort(keys)
        self._keys = keys[self._columns]

    @classmethod
    def of_vectorizer(cls, fitted: Any) -> Self:
        return cls(fitted.get_feature_names_out().tolist(), np.asarray(fitted.idf_, np.float32))

    def logits(self, texts: Sequence[str], weights: Floats) -> NDArray[np.float64]:
        """The texts' unit-length features times `weights`, which is (labels, n-grams)."""
        rows, columns, counts = self._counts(texts)
        values = (1 + np.log(counts)) * self.idf[columns]
        norms = np.sqrt(np.bincount(rows, values**2, len(texts)))
        sums = [np.bincount(rows, values * weight[columns], len(texts)) for weight in weights]
        return np.array(sums / np.where(norms, norms, 1), np.float64).T

    def _counts(self, texts: Sequence[str]) -> tuple[Ids, Ids, Ids]:
        """The non-zero cells of the count matrix: their rows, their columns and their counts."""
        forms = list(map(without_spaces, texts))
        rows = np.repeat(np.arange(len(forms)), list(map(len, forms)))
        digits = self._digits(_code_points(forms))
        keys, cells = digits, []
        for length in range(1, LONGEST_NGRAM + 1):
            places, found = _lookup(self._keys, keys)
            first_rows = rows[: len(keys)]
            found &= first_rows == rows[length - 1 :]  # an n-gram does not cross into the next text
            cells.append(first_rows[found] * len(self._keys) + self._columns[places[found]])
            keys = keys[:-1] * self._base + digits[length:]
        distinct, counts = np.unique(np.concatenate(cells), return_counts=True)
        return distinct // len(self._keys), distinct % len(self._keys), counts

    def _digits(self, points: NDArray[np.uint32]) -> Keys:
        places, found = _lookup(self._alphabet, points)
        return np.where(found, places + 2, _UNKNOWN).astype(np.uint64)


def _code_points(texts: Sequence[str]) -> NDArray[np.uint32]:
    return np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)


def _lookup(ordered: NDArray[Any], wanted: NDArray[Any]) -> tuple[Ids, NDArray[np.bool_]]:
    places = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return places, ordered[places] == wanted
