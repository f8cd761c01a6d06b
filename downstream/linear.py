"""A logistic regression over dense features and, if asked, character n-grams beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from koelmo.downstream.ngrams import tfidf
from koelmo.model.stage import Floats

_C = 10.0
_DENSE_LENGTH = 1.0  # of a row of standardised features; a row of n-grams has length 1
_MOST_NGRAMS = 500_000


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (classes, dense features and then n-grams)
    biases: Floats
    ngrams: Any | None

    @classmethod
    def fit(
        cls, dense: Floats, texts: Sequence[str], classes: NDArray[np.int64], *, ngrams: bool
    ) -> Self:
        scaler = StandardScaler().fit(dense)
        scale = (_DENSE_LENGTH / scaler.scale_ / dense.shape[1] ** 0.5).astype(np.float32)
        features = (dense - scaler.mean_.astype(np.float32)) * scale
        counter = tfidf(max_features=_MOST_NGRAMS, dtype=np.float32) if ngrams else None
        if counter:
            features = sparse.hstack(
                [sparse.csr_array(features), counter.fit_transform(texts)], "csr"
            )
        fitted = LogisticRegression(C=_C, max_iter=1000).fit(features, classes)

        weights, biases = fitted.coef_, fitted.intercept_
        if len(weights) == 1:  # two classes have one row, against an implied row of zeros
            weights, biases = np.pad(weights, ((1, 0), (0, 0))), np.pad(biases, (1, 0))
        weights[:, : len(scale)] *= scale
        biases = biases - weights[:, : len(scale)] @ scaler.mean_
        return cls(weights.astype(np.float32), biases.astype(np.float32), counter)

    def probabilities(self, dense: Floats, texts: Sequence[str]) -> NDArray[np.float64]:
        logits = dense @ self.weights[:, : dense.shape[1]].T + self.biases
        if self.ngrams and len(texts):
            logits += self.ngrams.transform(texts) @ self.weights[:, dense.shape[1] :].T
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
            counter = tfidf(vocabulary=ngrams, dtype=np.float32)
            counter.idf_ = arrays["idf"]
        return cls(arrays["weights"], arrays["biases"], counter)
