"""CCA vectors: what a common term says about the rest of its sentence, such as its topic and tone.

Skip-gram vectors put 좋다 beside 싫다, as both fit the same slot. These vectors come from canonical
correlation analysis (CCA) between the first and second half of each sentence, so they keep what
runs through a whole text. A term is a piece or a bigram, which tells 안 좋 from 좋.
No label is used.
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
_SPARE_COLUMNS = 96  # the iteration also finds the strongest negative correlations

Matrix = Any  # scipy's sparse arrays


@dataclass(frozen=True)
class _Chunk:
    """Concatenated sentences. Each array has one entry per token."""

    pieces: Ids
    previous: Ids  # 0 where either piece is unknown, and at a sentence's start
    sentence: Ids
    past_middle: Ids  # the token's position, counted from its sentence's middle


def cca_vectors(corpus: Corpus, terms: int, dim: int, tokens: int, seed: int) -> tuple[Ids, Floats]:
    """At most `terms` keys and their unit vectors, learnt from about `tokens` tokens."""
    rng = np.random.default_rng(seed)
    sample, pieces = _sample(corpus, tokens, rng), len(corpus.tokenizer.pieces)
    keys, counts = _commonest_terms(_chunks(corpus, sample), pieces, terms)
    idf = np.log1p(len(sample) / np.maximum(counts, 1)).astype(np.float32)
    halves = [_halves(chunk, keys, idf, pieces) for chunk in _chunks(corpus, sample)]
    vectors = idf[:, None] * _canonical_directions(halves, dim, rng)
    vectors[0] = 0
    paired = keys >= pieces
    # A lookup finds a bigram instead of its last piece, so the bigram includes that piece's vector.
    vectors[paired] += vectors[rows_of(keys, keys[paired] % pieces)]
    # A random rotation evens out the axes' variances, so that one step size quantises them all.
    vectors = vectors @ np.linalg.qr(rng.standard_normal((dim, dim), np.float32)).Q
    return keys, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def _sample(corpus: Corpus, tokens: int, rng: np.random.Generator) -> Ids:
    """Samples by the files' weights, without replacement: a repeat would correlate perfectly."""
    starts, parts = corpus.train.starts, corpus.parts
    epoch = sum(part.weight * (starts[part.stop] - starts[part.start]) for part in parts)
    chosen = []
    for part in parts:
        size = part.stop - part.start
        count = min(int(np.ceil(size * part.weight * tokens / epoch)), size)
        chosen.append(part.start + np.sort(rng.choice(size, count, replace=False)))
    return np.concatenate(chosen)


def _chunks(corpus: Corpus, sample: Ids) -> Iterator[_Chunk]:
    starts = corpus.train.starts
    for at in range(0, len(sample), _SENTENCES_PER_CHUNK):
        chosen = sample[at : at + _SENTENCES_PER_CHUNK]
        lengths = starts[chosen + 1] - starts[chosen]
        sentence = np.repeat(np.arange(len(chosen)), lengths)
        place = np.arange(len(sentence)) - (lengths.cumsum() - lengths)[sentence]
        codes = corpus.train.codes[starts[chosen][sentence] + place]
        pieces = corpus.piece_ids(codes.astype(np.int64) >> 1)
        previous = np.roll(pieces, 1) * ((place > 0) & (pieces > 0))
        yield _Chunk(pieces, previous, sentence, place - lengths[sentence] // 2)


def _commonest_terms(chunks: Iterator[_Chunk], pieces: int, most: int) -> tuple[Ids, Ids]:
    """The commonest terms' sorted keys, starting with key 0, and their counts."""
    counts = sparse.csr_array((pieces, pieces), dtype=np.int64)
    for chunk in chunks:
        paired = chunk.previous > 0
        previous = np.concatenate([np.zeros_like(chunk.pieces), chunk.previous[paired]])
        places = (previous, np.concatenate([chunk.pieces, chunk.pieces[paired]]))
        counts += sparse.csr_array((np.ones_like(previous), places), counts.shape)
    seen = counts.tocoo()
    keys = seen.row.astype(np.int64) * pieces + seen.col
    kept = np.argsort(-seen.data, kind="stable")
    kept = kept[keys[kept] > 0][: most - 1]
    kept = kept[np.argsort(keys[kept])]
    return np.append(0, keys[kept]), np.append(0, seen.data[kept])


def _halves(chunk: _Chunk, keys: Ids, idf: Floats, pieces: int) -> tuple[Matrix, Matrix]:
    """Each sentence's halves as unit TF-IDF rows. A gap between them keeps grammar out of it."""
    alone = rows_of(keys, chunk.pieces)
    paired = rows_of(keys, chunk.previous * pieces + chunk.pieces) * (chunk.previous > 0)
    sentence, terms = np.tile(chunk.sentence, 2), np.concatenate([alone, paired])
    last = np.tile(chunk.past_middle, 2)
    first = np.concatenate([chunk.past_middle, chunk.past_middle - 1])

    def half(inside: NDArray[np.bool_]) -> Matrix:
        inside &= terms > 0
        places = (sentence[inside].astype(np.int32), terms[inside].astype(np.int32))
        shape = (chunk.sentence[-1] + 1, len(keys))
        rows = sparse.csr_array((np.ones(inside.sum(), np.float32), places), shape)
        rows.data = idf[rows.indices]
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(1)), np.diff(rows.indptr))
        return rows

    return half(last < -1), half(first > 0)


def _canonical_directions(
    halves: list[tuple[Matrix, Matrix]], dim: int, rng: np.random.Generator
) -> Floats:
    """(terms, dim), by subspace iteration. Terms are taken to be uncorrelated within a half."""
    sentences = sum(left.shape[0] for left, _ in halves)
    squares = sum(half.power(2).sum(0) for pair in halves for half in pair)
    scale = ((squares + _RIDGE) ** -0.5)[:, None]
    left_sum, right_sum = (sum(half.sum(0) for half in side) for side in zip(*halves, strict=True))

    def correlated(axes: Floats) -> Floats:
        axes = axes * scale
        total = np.outer(left_sum, right_sum @ axes) + np.outer(right_sum, left_sum @ axes)
        total /= -sentences
        for left, right in halves:
            total += left.T @ (right @ axes)
            total += right.T @ (left @ axes)
        result: Floats = total * scale
        return result

    images = rng.standard_normal((len(scale), dim + _SPARE_COLUMNS), np.float32)
    for _ in trange(_ITERATIONS + 1, desc="CCA vectors", leave=False):
        axes = np.linalg.qr(images).Q
        images = correlated(axes)
    strongest = np.linalg.eigh(axes.T @ images).eigenvectors[:, ::-1][:, :dim]
    return np.pad(axes @ strongest * scale, ((0, 0), (0, dim - strongest.shape[1])))
