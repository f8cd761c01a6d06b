"""Character n-grams by TF-IDF: the usual baseline, and an extra feature."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from koelmo.downstream.features.ngram_table import LONGEST_NGRAM, without_spaces
from koelmo.model.arrays import Floats

TFIDF_C = 10
_MAX_LANDMARKS = 1000
_MAX_NGRAMS = 500_000


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def tfidf(**more: Any) -> Any:
    return TfidfVectorizer(
        analyzer="char_wb", ngram_range=(1, 3), sublinear_tf=True, preprocessor=_folded, **more
    )


def tfidf_classifier() -> Any:
    return make_pipeline(tfidf(), LogisticRegression(C=TFIDF_C, max_iter=1000))


def naive_bayes_ngrams(**more: Any) -> Any:
    """A classifier's own n-grams, which ignore spaces."""
    return TfidfVectorizer(
        analyzer="char",
        ngram_range=(1, LONGEST_NGRAM),
        sublinear_tf=True,
        preprocessor=without_spaces,
        dtype=np.float32,
        **more,
    )


def fit_naive_bayes_ngrams(texts: Sequence[str], indicators: NDArray[np.bool_]) -> Any:
    """Each n-gram's IDF is scaled by its largest naive Bayes log-count ratio between two labels.

    `indicators` is (texts, labels).
    """
    counter = naive_bayes_ngrams(max_features=_MAX_NGRAMS)
    present = counter.fit_transform(texts) > 0
    lowest, highest = np.inf, -np.inf
    for members in filter(np.any, [*indicators.T, ~indicators.any(1)]):
        counts = np.asarray(present[members].sum(0))[0] + 1
        shares = np.log(counts / counts.sum())
        lowest, highest = np.minimum(lowest, shares), np.maximum(highest, shares)
    counter.idf_ = (counter.idf_ * (highest - lowest)).astype(np.float32)
    return counter


def fit_dense_ngrams(texts: Sequence[str]) -> Any:
    """A pipeline that gives a text's TF-IDF cosines with some of these texts, decorrelated.

    Unlike the n-grams themselves, those are few and dense, so they can be standardised beside
    vectors. It reads folded texts, so that its pickle names nothing of ours. None with no text.
    """
    # Landmarks with the same n-grams would leave directions with nothing in them.
    distinct = {" ".join(sorted(_folded(text).split())): None for text in texts if text.strip()}
    count = min(len(distinct), _MAX_LANDMARKS)
    counter = tfidf().set_params(preprocessor=None)
    landmarks = Nystroem("linear", n_components=count, random_state=0)
    return make_pipeline(counter, landmarks).fit(list(distinct)) if distinct else None


def dense_ngram_count(pipeline: Any) -> int:
    return 0 if pipeline is None else int(pipeline[-1].n_components)


def dense_ngrams(pipeline: Any, texts: Sequence[str]) -> Floats:
    if pipeline is None or not texts:
        return np.zeros((len(texts), dense_ngram_count(pipeline)), np.float32)
    return np.asarray(pipeline.transform(list(map(_folded, texts))), np.float32)
