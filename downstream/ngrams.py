"""Character n-grams by TF-IDF: the usual baseline, and an extra feature."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from koelmo.model.stage import Floats

TFIDF_C = 10
_MOST_LANDMARKS = 1000


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def tfidf(**more: Any) -> Any:
    return TfidfVectorizer(
        analyzer="char_wb", ngram_range=(1, 3), sublinear_tf=True, preprocessor=_folded, **more
    )


def tfidf_classifier() -> Any:
    return make_pipeline(tfidf(), LogisticRegression(C=TFIDF_C, max_iter=1000))


class DenseNgrams:
    """A text's TF-IDF cosines with some of the fitted texts, decorrelated. Unlike the n-grams
    themselves, these are few and dense, so they can be standardised beside vectors."""

    def __init__(self, texts: Sequence[str]) -> None:
        # Landmarks with the same n-grams would leave directions with nothing in them.
        distinct = list(
            {" ".join(sorted(_folded(text).split())): None for text in texts if text.strip()}
        )
        self.count = min(len(distinct), _MOST_LANDMARKS)
        landmarks = Nystroem("linear", n_components=self.count, random_state=0)
        self._pipeline = make_pipeline(tfidf(), landmarks).fit(distinct) if distinct else None

    def of(self, texts: Sequence[str]) -> Floats:
        if self._pipeline is None or not texts:
            return np.zeros((len(texts), self.count), np.float32)
        return np.asarray(self._pipeline.transform(texts), np.float32)
