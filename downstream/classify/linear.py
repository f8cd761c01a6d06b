"""A fitted linear model over pooled vectors and, optionally, character n-grams. Numpy alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from koelmo.downstream.features.ngram_table import NgramTable
from koelmo.model.arrays import Floats

Probabilities = NDArray[np.float64]


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (labels, dense features and then n-grams)
    biases: Floats
    ngrams: NgramTable | None
    multi_label: bool = False

    def logits(self, dense: Floats, texts: Sequence[str]) -> NDArray[np.float64]:
        size = dense.shape[1] * dense.shape[2]
        logits = (dense.reshape(-1, size) @ self.weights[:, :size].T + self.biases).astype(float)
        if self.ngrams and len(texts):
            logits += self.ngrams.logits(texts, self.weights[:, size:])
        return np.asarray(logits)

    def probabilities(self, dense: Floats, texts: Sequence[str]) -> Probabilities:
        """A softmax over the labels or, for several labels per text, a sigmoid per label."""
        logits = self.logits(dense, texts)
        if self.multi_label:
            return sigmoid(logits)
        shifted: Probabilities = np.exp(logits - logits.max(1, keepdims=True))
        shifted /= shifted.sum(1, keepdims=True)
        return shifted


def sigmoid(logits: NDArray[np.float64]) -> Probabilities:
    probabilities: Probabilities = np.exp(-np.logaddexp(0, -logits))
    return probabilities
