"""The tables that a new network starts from, and how they are learnt from a corpus."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Ids, unit_length
from koelmo.model.config import NetworkConfig
from koelmo.model.text.tokenizer import RESERVED_PIECES
from koelmo.training.data.corpus import Corpus
from koelmo.training.recipe import Recipe
from koelmo.training.tables.skip_gram import skip_gram
from koelmo.training.tables.topic_vectors import topic_vectors

_SIF_SMOOTHING = 3e-4
# Each axis is divided by its variance to this power. Full whitening, 0.5, scores lower than none.
_WHITENING = 0.25


@dataclass(frozen=True)
class Tables:
    words: NDArray[np.int8]  # (pieces, word_dim)
    topic_keys: Ids
    topic_vectors: Floats  # (terms, topic_dim)

    @classmethod
    def learn(cls, corpus: Corpus, recipe: Recipe) -> Self:
        words = learn_words(corpus, recipe)
        return cls(words, *learn_topics(corpus, words, recipe))


def learn_words(corpus: Corpus, recipe: Recipe) -> NDArray[np.int8]:
    config, frequency = _config(corpus, recipe), piece_frequency(corpus)
    vectors = skip_gram(corpus, config.word_dim, recipe.skip_gram_tokens, recipe.seed)
    words = _word_table(vectors, weights=frequency * sif_weight(frequency))
    words[: len(RESERVED_PIECES)] = 0
    return words


def learn_topics(
    corpus: Corpus, words: NDArray[np.int8], recipe: Recipe, documents: Collection[str] = ()
) -> tuple[Ids, Floats]:
    config, weights = _config(corpus, recipe), sif_weight(piece_frequency(corpus))
    weighted = unit_length(words.astype(np.float32)) * weights[:, None].astype(np.float32)
    terms, dim = config.terms, config.topic_dim
    return topic_vectors(corpus, weighted, terms, dim, recipe.topic_tokens, recipe.seed, documents)


def _word_table(vectors: NDArray[np.float32], weights: NDArray[np.float64]) -> NDArray[np.int8]:
    """Word vectors as int8 directions: centred, rotated to their PCA axes and partly whitened.

    The mean is weighted as a bag of words is, so that two unrelated bags have a cosine near 0.
    The first columns have the most variance.
    """
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    centred = unit - np.average(unit, axis=0, weights=weights)
    variances, axes = np.linalg.eigh(np.cov(centred, rowvar=False, aweights=weights, bias=True))
    variances = variances.clip(min=variances.max() * 1e-3)
    rotated = (centred @ axes * variances**-_WHITENING)[:, ::-1]
    scaled: NDArray[np.float64] = 127 * rotated / np.abs(rotated).max(axis=1, keepdims=True)
    return scaled.round().astype(np.int8)


def piece_frequency(corpus: Corpus) -> NDArray[np.float64]:
    counts = corpus.piece_counts() + 0.5
    frequency: NDArray[np.float64] = counts / counts.sum()
    return frequency


def sif_weight(frequency: NDArray[np.float64]) -> NDArray[np.float64]:
    return _SIF_SMOOTHING / (_SIF_SMOOTHING + frequency)


def _config(corpus: Corpus, recipe: Recipe) -> NetworkConfig:
    return recipe.network(len(corpus.tokenizer.pieces), recipe.topic_terms)
