"""The word table: skip-gram vectors, which the network reads and predicts but never changes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from koelmo.model.runtime.threads import usable_cpus
from koelmo.model.text.tokenizer import UNKNOWN_ID
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.sampling import epoch_blocks

_MAX_PASSES = 20
# Each axis is divided by its variance to this power. Full whitening, 0.5, scores lower than none.
_WHITENING = 0.25


def word_table(vectors: NDArray[np.float32], weights: NDArray[np.float64]) -> NDArray[np.int8]:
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


def skip_gram(corpus: Corpus, dim: int, tokens: int, seed: int) -> NDArray[np.float32]:
    """Trains on about `tokens` tokens, and returns a row for each piece."""
    from gensim.models import Word2Vec  # only here, so a prepared run can train without it

    counts = corpus.piece_counts()
    names = np.array([str(piece) for piece in range(len(counts))], dtype=object)
    model = Word2Vec(
        vector_size=dim, sg=1, window=10, sample=1e-4, negative=5, alpha=0.04, min_count=1,
        workers=usable_cpus(), seed=seed, sorted_vocab=0,
    )  # fmt: skip
    model.build_vocab_from_freq(dict(zip(names, np.maximum(counts, 1).astype(int), strict=True)))
    tokens = min(tokens, _MAX_PASSES * int(counts.sum()))
    sentences = (names[ids].tolist() for ids in _sentences(corpus, tokens, seed))
    model.train(_SinglePass(sentences), total_words=tokens, epochs=1)
    return np.asarray(model.wv[names.tolist()], np.float32)


class _SinglePass:
    """gensim refuses a generator, although one epoch reads it only once."""

    def __init__(self, sentences: Iterator[list[str]]) -> None:
        self._sentences = sentences

    def __iter__(self) -> Iterator[list[str]]:
        return self._sentences


def _sentences(corpus: Corpus, tokens: int, seed: int) -> Iterator[NDArray[np.int64]]:
    with tqdm(
        desc="Word vectors", total=tokens, unit=" tokens", unit_scale=True, leave=False
    ) as bar:
        done = 0
        for epoch in range(_MAX_PASSES):
            for start, stop in epoch_blocks(corpus, seed, epoch):
                for sentence in range(start, stop):
                    # The shift drops the bit that marks a word's start.
                    ids = corpus.piece_ids(corpus.train[sentence].astype(np.int64) >> 1)
                    yield ids[ids != UNKNOWN_ID]
                    done += len(ids)
                bar.update(done - bar.n)
                if done >= tokens:
                    return
