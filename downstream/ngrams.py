"""Character n-grams by TF-IDF: the usual baseline, and an extra feature."""

import unicodedata
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

TFIDF_C = 10


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def tfidf(**more: Any) -> Any:
    return TfidfVectorizer(
        analyzer="char_wb", ngram_range=(1, 3), sublinear_tf=True, preprocessor=_folded, **more
    )


def tfidf_classifier() -> Any:
    return make_pipeline(tfidf(), LogisticRegression(C=TFIDF_C, max_iter=1000))
