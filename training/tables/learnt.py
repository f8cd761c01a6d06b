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
from koelmo.training.tables.word_vectors import word_table

_SIF_SMOOTHING = 3e-4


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
    words = word_table(vectors, weights=frequency * sif_weight(frequency))
    words[: len(RESERVED_PIECES)] = 0
    return words


def learn_topics(
    corpus: Corpus, words: NDArray[np.int8], recipe: Recipe, documents: Collection[str] = ()
) -> tuple[Ids, Floats]:
    # Imported here, so that a prepared run can train on a machine without scipy.
    from koelmo.training.tables.topic_vectors import topic_vectors

    config, weights = _config(corpus, recipe), sif_weight(piece_frequency(corpus))
    weighted = unit_length(words.astype(np.float32)) * weights[:, None].astype(np.float32)
    return topic_vectors(
        corpus,
        weighted,
        config.terms,
        config.topic_dim,
        recipe.topic_tokens,
        recipe.seed,
        documents,
    )


def piece_frequency(corpus: Corpus) -> NDArray[np.float64]:
    counts = corpus.piece_counts() + 0.5
    frequency: NDArray[np.float64] = counts / counts.sum()
    return frequency


def sif_weight(frequency: NDArray[np.float64]) -> NDArray[np.float64]:
    return _SIF_SMOOTHING / (_SIF_SMOOTHING + frequency)


def _config(corpus: Corpus, recipe: Recipe) -> NetworkConfig:
    return recipe.network(len(corpus.tokenizer.pieces), recipe.topic_terms)
