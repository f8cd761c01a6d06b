"""CCA vectors: what a common term says about the rest of its sentence, such as its topic and tone.

Skip-gram vectors put 좋다 beside 싫다, as both fit the same slot. These vectors come from canonical
correlation analysis (CCA) between the first and second half of each sentence, so they keep what
runs through a whole text. A term is a piece or a bigram, which tells 안 좋 from 좋.
No label is used.

A term's key is `previous * piece_count + piece`, where `previous` is 0 for a piece alone. Key 0
means no term. `koelmo.model.text.terms` looks the keys up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tqdm import trange

from koelmo.model.arrays import Floats, Ids
from koelmo.model.text.terms import rows_of
from koelmo.training.data.corpus import Corpus

_SENTENCES_PER_CHUNK = 50_000
_RIDGE = 10.0  # regularisation, which keeps a rare term from correlating by chance
_ITERATIONS = 5
# Subspace iteration finds the correlations of largest magnitude, negative ones too. It tracks this
# many extra directions, so that enough positive ones remain when the rest are dropped.
_SPARE_COLUMNS = 96

Matrix = Any  # scipy's sparse arrays


@dataclass(frozen=True)
class _Chunk:
    """Concatenated sentences. Each array has one entry per token."""

    piece_ids: Ids
    previous: Ids  # the preceding piece's id; 0 if either is unknown, and at a sentence's start
    sentence: Ids  # the sentence's number within the chunk
    past_middle: Ids  # the token's position, counted from its sentence's middle


def cca_vectors(
    corpus: Corpus, max_terms: int, dim: int, tokens: int, seed: int
) -> tuple[Ids, Floats]:
    """At most `max_terms` keys and their unit vectors, learnt from about `tokens` tokens."""
    rng = np.random.default_rng(seed)
    sample, piece_count = _sample(corpus, tokens, rng), len(corpus.tokenizer.pieces)
    keys, counts = _commonest_terms(_chunks(corpus, sample), piece_count, max_terms)
    idf = np.log1p(len(sample) / np.maximum(counts, 1)).astype(np.float32)
    halves = [_halves(chunk, keys, idf, piece_count) for chunk in _chunks(corpus, sample)]
    vectors = idf[:, None] * _canonical_directions(halves, dim, rng)
    vectors[0] = 0
    is_bigram = keys >= piece_count
    # A lookup finds a bigram instead of its last piece, so the bigram includes that piece's vector.
    vectors[is_bigram] += vectors[rows_of(keys, keys[is_bigram] % piece_count)]
    # A random rotation evens out the axes' variances, so that one step size quantises them all.
    vectors = vectors @ np.linalg.qr(rng.standard_normal((dim, dim), np.float32)).Q
    return keys, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def _sample(corpus: Corpus, tokens: int, rng: np.random.Generator) -> Ids:
    """Sentence numbers, drawn by the files' weights.

    None is drawn twice, since a repeated sentence would make its rare terms correlate perfectly.
    """
    starts, parts = corpus.train.starts, corpus.parts
    weighted_tokens = sum(part.weight * (starts[part.stop] - starts[part.start]) for part in parts)
    chosen = []
    for part in parts:
        size = part.stop - part.start
        count = min(int(np.ceil(size * part.weight * tokens / weighted_tokens)), size)
        chosen.append(part.start + np.sort(rng.choice(size, count, replace=False)))
    return np.concatenate(chosen)


def _chunks(corpus: Corpus, sample: Ids) -> Iterator[_Chunk]:
    for at in range(0, len(sample), _SENTENCES_PER_CHUNK):
        piece_ids, sentence = corpus.pieces_of(sample[at : at + _SENTENCES_PER_CHUNK])
        lengths = np.bincount(sentence)
        place = np.arange(len(sentence)) - (lengths.cumsum() - lengths)[sentence]
        previous = np.roll(piece_ids, 1) * ((place > 0) & (piece_ids > 0))
        yield _Chunk(piece_ids, previous, sentence, place - lengths[sentence] // 2)


def _commonest_terms(chunks: Iterator[_Chunk], piece_count: int, max_terms: int) -> tuple[Ids, Ids]:
    """The commonest terms' sorted keys, starting with key 0, and their counts."""
    counts = sparse.csr_array((piece_count, piece_count), dtype=np.int64)  # [previous, piece]
    for chunk in chunks:
        ends_bigram = chunk.previous > 0
        previous = np.concatenate([np.zeros_like(chunk.piece_ids), chunk.previous[ends_bigram]])
        places = (previous, np.concatenate([chunk.piece_ids, chunk.piece_ids[ends_bigram]]))
        counts += sparse.csr_array((np.ones_like(previous), places), counts.shape)
    seen = counts.tocoo()
    keys = seen.row.astype(np.int64) * piece_count + seen.col
    kept = np.argsort(-seen.data, kind="stable")
    kept = kept[keys[kept] > 0][: max_terms - 1]
    kept = kept[np.argsort(keys[kept])]
    return np.append(0, keys[kept]), np.append(0, seen.data[kept])


def _halves(chunk: _Chunk, keys: Ids, idf: Floats, piece_count: int) -> tuple[Matrix, Matrix]:
    """The sentences' left halves and right halves, as unit TF-IDF rows: (sentences, terms) each.

    The two middle tokens are in neither half, so that neighbouring tokens' grammar is not learnt.
    """
    alone = rows_of(keys, chunk.piece_ids)
    bigrams = rows_of(keys, chunk.previous * piece_count + chunk.piece_ids) * (chunk.previous > 0)
    sentence, term_rows = np.tile(chunk.sentence, 2), np.concatenate([alone, bigrams])
    # The positions of each term's last and first token, counted from the sentence's middle.
    ends_at = np.tile(chunk.past_middle, 2)
    starts_at = np.concatenate([chunk.past_middle, chunk.past_middle - 1])

    def half(inside: NDArray[np.bool_]) -> Matrix:
        inside &= term_rows > 0
        places = (sentence[inside].astype(np.int32), term_rows[inside].astype(np.int32))
        shape = (chunk.sentence[-1] + 1, len(keys))
        rows = sparse.csr_array((np.ones(inside.sum(), np.float32), places), shape)
        rows.data = idf[rows.indices]
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(1)), np.diff(rows.indptr))
        return rows

    left, right = half(ends_at < -1), half(starts_at > 0)
    return left, right


def _canonical_directions(
    halves: list[tuple[Matrix, Matrix]], dim: int, rng: np.random.Generator
) -> Floats:
    """(terms, dim), by subspace iteration. Terms are taken to be uncorrelated within a half."""
    sentences = sum(left.shape[0] for left, _ in halves)
    squares = sum(half.power(2).sum(0) for pair in halves for half in pair)
    scale = ((squares + _RIDGE) ** -0.5)[:, None]  # whitens each term
    left_sum, right_sum = (sum(half.sum(0) for half in side) for side in zip(*halves, strict=True))

    def times_correlations(axes: Floats) -> Floats:
        """Multiplies by the halves' (terms, terms) correlation matrix, without building it."""
        axes = axes * scale
        # The outer products subtract the means. Centring the halves would make them dense.
        total = np.outer(left_sum, right_sum @ axes) + np.outer(right_sum, left_sum @ axes)
        total /= -sentences
        for left, right in halves:
            total += left.T @ (right @ axes)
            total += right.T @ (left @ axes)
        result: Floats = total * scale
        return result

    # Each round multiplies orthonormal axes by that matrix, which turns them to its eigenvectors.
    products = rng.standard_normal((len(scale), dim + _SPARE_COLUMNS), np.float32)
    for _ in trange(_ITERATIONS + 1, desc="CCA vectors", leave=False):
        axes = np.linalg.qr(products).Q
        products = times_correlations(axes)
    # Within the subspace found, the `dim` directions with the most positive correlation.
    strongest = np.linalg.eigh(axes.T @ products).eigenvectors[:, ::-1][:, :dim]
    # A tiny corpus can have fewer terms than `dim`. The missing columns are zeros.
    return np.pad(axes @ strongest * scale, ((0, 0), (0, dim - strongest.shape[1])))
