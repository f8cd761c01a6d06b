"""A logistic regression over dense features and, if asked, another over character n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from koelmo.downstream.ngrams import TFIDF_C, fit_naive_bayes_ngrams, naive_bayes_ngrams
from koelmo.downstream.text_vectors import emphasis
from koelmo.model.arrays import Floats

_C = 3.0
_EMPHASIS = 0.7  # a length, beside the standardised features' 1


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (classes, dense features and then n-grams)
    biases: Floats
    ngrams: Any | None

    @classmethod
    def fit(
        cls, dense: Floats, texts: Sequence[str], classes: NDArray[np.int64], *, ngrams: bool
    ) -> Self:
        """`dense` is (texts, blocks, dim). Its last block is the one that says most of meaning."""
        flat, dim = dense.reshape(len(dense), -1), dense.shape[-1]
        scaler = StandardScaler().fit(flat)
        scale = (1 / scaler.scale_ / flat.shape[1] ** 0.5).astype(np.float32)
        stretch = _EMPHASIS * emphasis(dense[:, -1])
        centred = flat - scaler.mean_.astype(np.float32)
        features = np.hstack([centred[:, -dim:] @ stretch, centred * scale])
        weights, biases = _regression(features, classes, _C)

        # Both readings are linear, so they fold into one weight a feature.
        stretched, weights = weights[:, :dim], weights[:, dim:]
        weights[:, : len(scale)] *= scale
        weights[:, len(scale) - dim : len(scale)] += stretched @ stretch.T
        biases = biases - weights[:, : len(scale)] @ scaler.mean_
        counter = None
        if ngrams:
            # Fitted apart and averaged: fine-tuned vectors fit these very texts so well that
            # one regression would all but ignore the n-grams.
            counter = fit_naive_bayes_ngrams(texts, classes)
            more_weights, more_biases = _regression(counter.transform(texts), classes, TFIDF_C)
            weights, biases = np.hstack([weights, more_weights]), (biases + more_biases) / 2
            weights /= 2
        return cls(weights.astype(np.float32), biases.astype(np.float32), counter)

    def probabilities(self, dense: Floats, texts: Sequence[str]) -> NDArray[np.float64]:
        size = dense.shape[1] * dense.shape[2]
        logits = dense.reshape(-1, size) @ self.weights[:, :size].T + self.biases
        if self.ngrams and len(texts):
            logits += self.ngrams.transform(texts) @ self.weights[:, size:].T
        result: NDArray[np.float64] = special.softmax(logits.astype(np.float64), axis=1)
        return result

    def stored(self) -> tuple[list[str] | None, dict[str, NDArray[Any]]]:
        arrays = {"weights": self.weights, "biases": self.biases}
        if not self.ngrams:
            return None, arrays
        return self.ngrams.get_feature_names_out().tolist(), arrays | {"idf": self.ngrams.idf_}

    @classmethod
    def restored(cls, ngrams: list[str] | None, arrays: dict[str, NDArray[Any]]) -> Self:
        counter = None
        if ngrams:
            counter = naive_bayes_ngrams(vocabulary=ngrams)
            counter.idf_ = arrays["idf"]
        return cls(arrays["weights"], arrays["biases"], counter)


def _regression(features: Any, classes: NDArray[np.int64], c: float) -> tuple[Floats, Floats]:
    fitted = LogisticRegression(C=c, max_iter=1000).fit(features, classes)
    if len(fitted.coef_) > 1:
        return fitted.coef_, fitted.intercept_
    # Two classes have one row, against an implied row of zeros.
    return np.pad(fitted.coef_, ((1, 0), (0, 0))), np.pad(fitted.intercept_, (1, 0))
