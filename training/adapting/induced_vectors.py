"""Word vectors for new pieces, in the space of an existing table.

This is à la carte embedding (Khodak et al., 2018). A linear map from a word's mean context to its
vector is fitted on the corpus's known words, and applied to the new ones. A compound then gains the
vectors of its known parts, as far as they agree with its contexts.
"""

import numpy as np
from scipy import sparse

from koelmo.model.arrays import Floats, Ids, unit_length
from koelmo.model.text.tokenizer import RESERVED_PIECES, Tokenizer
from koelmo.training.data.corpus import Corpus

_WINDOW = 10
_DECAY_PER_TOKEN = 0.9
_SENTENCES_PER_CHUNK = 20_000
_MIN_COUNT_TO_FIT_ON = 3
_RIDGE_PENALTY = 10.0
# The map is shrunk towards this multiple of the bag, which a small corpus can still rely on.
_BAG_PRIOR = 0.3
_PARTS_WEIGHT = 3.0


def induced_vectors(corpus: Corpus, old: Tokenizer, table: Floats, sif_weight: Floats) -> Floats:
    """Unit vectors for the pieces that the corpus's tokenizer has after those of `old`.

    `table` holds the old pieces' unit vectors, and `sif_weight` their weights in a bag of words.
    """
    known, dim = table.shape
    contexts, counts = _mean_contexts(corpus, table, sif_weight)
    # New words are rare in general text, so the map should fit rare words rather than particles.
    weights = sif_weight * (counts[:known] >= _MIN_COUNT_TO_FIT_ON)
    weights[: len(RESERVED_PIECES)] = 0

    def mean_of(rows: Floats) -> Floats:
        mean: Floats = weights @ rows[:known] / max(weights.sum(), 1e-6)
        return mean

    contexts[:, :dim] = unit_length(contexts[:, :dim] - mean_of(contexts[:, :dim]))
    contexts -= mean_of(contexts)
    contexts[counts == 0] = 0
    prior = mean_of(table) + _BAG_PRIOR * contexts[:, :dim]

    fitted = np.flatnonzero(weights)
    weighted = contexts[fitted].T * weights[fitted]
    linear_map = np.linalg.solve(
        weighted @ contexts[fitted] + _RIDGE_PENALTY * np.eye(contexts.shape[1]),
        weighted @ (table[fitted] - prior[fitted]),
    )
    vectors = unit_length(prior[known:] + contexts[known:] @ linear_map)
    for vector, word in zip(vectors, corpus.tokenizer.pieces[known:], strict=True):
        parts = [part for part in old.split(word).spellings if len(part) > 1]
        part_vectors = table[[old.piece_id(part) for part in parts]]
        shares = np.array([len(part) / len(word) for part in parts])
        vector += _PARTS_WEIGHT * (shares * (part_vectors @ vector).clip(min=0)) @ part_vectors
    return unit_length(vectors).astype(np.float32)


def _mean_contexts(corpus: Corpus, table: Floats, sif_weight: Floats) -> tuple[Floats, Ids]:
    """Each piece's count, and three means over its uses: its bag, and the piece on each side."""
    pieces, (known, dim) = len(corpus.tokenizer.pieces), table.shape
    sums, counts = np.zeros((pieces, 3, dim), np.float32), np.zeros(pieces, np.int64)
    weighted_table = table * sif_weight[:, None]
    for start in range(0, len(corpus.train), _SENTENCES_PER_CHUNK):
        stop = min(start + _SENTENCES_PER_CHUNK, len(corpus.train))
        ids, sentence = corpus.pieces_of(np.arange(start, stop))
        counts += np.bincount(ids, minlength=pieces)
        bags = sparse.csr_array((pieces, pieces), dtype=np.float32)
        for distance in range(1, _WINDOW + 1):
            left, right = ids[:-distance], ids[distance:]
            kept = (sentence[:-distance] == sentence[distance:]) & (left != right)
            ones = np.ones(kept.sum(), np.float32)
            pairs = sparse.csr_array((ones, (left[kept], right[kept])), (pieces, pieces))
            bags += _DECAY_PER_TOKEN**distance * (pairs + pairs.T)
            if distance == 1:
                sums[:, 1] += pairs.T[:, :known] @ table
                sums[:, 2] += pairs[:, :known] @ table
        sums[:, 0] += bags[:, :known] @ weighted_table
    sums /= np.maximum(counts, 1)[:, None, None]
    return sums.reshape(pieces, -1), counts
