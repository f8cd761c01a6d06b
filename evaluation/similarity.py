"""Sentence similarity: Spearman's correlation between cosines and people's scores."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics.pairwise import paired_cosine_distances

from koelmo.downstream.features.ngrams import tfidf
from koelmo.evaluation.encoders import Encoder
from koelmo.evaluation.probes import bag_of_words, mean_vectors
from koelmo.evaluation.scores import Score
from koelmo.formats.rows import Column, Reading, as_text
from koelmo.formats.tables import filled_rows
from koelmo.model.errors import TaskError

_COLUMNS = [
    Column("a header of a, b and score", None, names)
    for names in (("a", "sentence1"), ("b", "sentence2"), ("score",))
]


class Similarity:
    def __init__(self, path: Path) -> None:
        self.texts, self.wanted = list[str](), list[float]()  # two texts for each score
        for row in filled_rows(path, _COLUMNS, Reading()):
            *texts, score = map(as_text, row.values)
            try:
                self.wanted.append(float(score.replace(",", ".")))
            except ValueError:
                raise TaskError(f"{path}, line {row.line}: the score is not a number") from None
            self.texts += texts
        if len(set(self.wanted)) < 2:
            raise TaskError(f"{path}: needs pairs with different scores")

    def scores(self, encoder: Encoder) -> Iterator[Score]:
        vectors = mean_vectors(encoder, self.texts)
        vectors -= vectors.mean(0) * encoder.best_view_only
        for index, view in enumerate(encoder.views):
            yield self._score(encoder.name, view, vectors[:, index])

    def baselines(self) -> Iterator[Score]:
        for name, counter in (("bag of words", bag_of_words()), ("TF-IDF", tfidf())):
            yield self._score(name, "", counter.fit_transform(self.texts))

    def _score(self, system: str, view: str, vectors: Any) -> Score:
        pairs = np.stack(
            [-paired_cosine_distances(vectors[0::2], vectors[1::2]), self.wanted], axis=1
        )
        return Score.of(
            "similarity", system, view, pairs, lambda p: 100 * spearmanr(*p.T).statistic
        )
