"""Topic vectors: what a term says about the rest of its text, such as its subject and its tone.

Skip-gram vectors put 좋다 beside 싫다, as both fit the same slot. These are learnt by a contrastive
loss: the sum of a passage's vectors must pick out the passage that goes with it, from a batch of
others. That is the other half of its sentence, or a later line of its document. No label is used.

A term is a piece or a bigram, which tells 안 좋 from 좋. `koelmo.model.text.terms` defines its key.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from koelmo.model.arrays import Floats, Ids
from koelmo.model.text.terms import rows_of
from koelmo.training.data.corpus import Corpus
from koelmo.training.tables.adagrad import AdagradTable

_MAX_PASSES = 8
_PAIRS_PER_STEP = 1024
_NEIGHBOUR_SHARE = 0.8  # of the pairs from a file of documents. The rest are a sentence's halves
_NEIGHBOUR_LINES = 8
_TEMPERATURE = 0.1
_NORM_SMOOTHING = 0.01
_TABLE_RATE = 0.02
_MAP_RATE = 0.003
_SENTENCES_PER_CHUNK = 100_000


@dataclass(frozen=True)
class _Passages:
    """Concatenated passages: the pairs' first ones, then their second ones."""

    piece_ids: Ids
    passage: Ids  # each token's passage, in rising order
    count: int


def topic_vectors(
    corpus: Corpus,
    words: Floats,
    max_terms: int,
    dim: int,
    tokens: int,
    seed: int,
    documents: Collection[str] = (),
) -> tuple[Ids, Floats]:
    """At most `max_terms` keys and their vectors, learnt from about `tokens` tokens.

    A piece's vector is a linear map of its row in `words`, plus a part of its own. So a rare
    piece, which the loss seldom sees, lies near the common ones that are like it.
    `documents` names the files whose neighbouring lines belong together.
    """
    rng, pieces = np.random.default_rng(seed), len(words)
    keys, word_vectors = _keys(corpus, max_terms), torch.from_numpy(words)
    own = AdagradTable(torch.zeros(len(keys), dim), smoothing=1e-9)
    word_map = torch.from_numpy(rng.standard_normal((words.shape[1], dim), np.float32))
    word_map = (word_map / words.shape[1] ** 0.5).requires_grad_()
    optimizer = torch.optim.Adam([word_map])

    pairs = min(_PAIRS_PER_STEP, len(corpus.train))
    sentences = len(corpus.train) * min(tokens / len(corpus.train.codes), _MAX_PASSES)
    steps = int(np.ceil(sentences / pairs))
    for step in trange(steps, desc="Topic vectors", leave=False):
        batch = _draw_pairs(corpus, documents, pairs, rng)
        rows, passage = _terms(batch, keys, pieces)
        own_sums = _sums(own.vectors, rows, passage, batch.count).requires_grad_()
        word_sums = _sums(word_vectors, batch.piece_ids, batch.passage, batch.count)
        optimizer.zero_grad()
        _contrastive_loss(own_sums + word_sums @ word_map).backward()

        decay = min(2 * (1 - step / steps), 1)
        optimizer.param_groups[0]["lr"] = _MAP_RATE * decay
        optimizer.step()
        # A term's gradient is the sum of its passages'. Autograd would fill in the whole table.
        assert own_sums.grad is not None
        order = np.argsort(rows, kind="stable")
        used, groups = np.unique(rows[order], return_inverse=True)
        gradients = _sums(-own_sums.grad, passage[order], groups, len(used))
        own.ascend(torch.from_numpy(used), gradients, _TABLE_RATE * decay)

    vectors = own.vectors.numpy()
    last_piece, is_bigram = keys % pieces, keys >= pieces
    # A lookup finds a bigram instead of its last piece, so the bigram includes that piece's vector.
    vectors[is_bigram] += vectors[rows_of(keys, last_piece[is_bigram])]
    vectors += (word_vectors @ word_map.detach()).numpy()[last_piece]
    # A random rotation evens out the axes' variances, so that one step size quantises them all.
    return keys, vectors @ np.linalg.qr(rng.standard_normal((dim, dim), np.float32)).Q


def _keys(corpus: Corpus, max_terms: int) -> Ids:
    """Every piece's key, and then those of as many of the commonest bigrams as fit. Sorted."""
    pieces = len(corpus.tokenizer.pieces)
    counts = sparse.csr_array((pieces, pieces))  # [previous, piece], by the files' weights
    for part in corpus.parts:
        for at in range(part.start, part.stop, _SENTENCES_PER_CHUNK):
            chunk = np.arange(at, min(at + _SENTENCES_PER_CHUNK, part.stop))
            keys = _bigram_keys(*corpus.pieces_of(chunk), pieces)
            pairs = np.divmod(keys[keys > 0], pieces)
            counts += sparse.csr_array((np.full(len(pairs[0]), part.weight), pairs), counts.shape)
    seen = counts.tocoo()
    bigrams = seen.row.astype(np.int64) * pieces + seen.col
    by_priority = np.append(np.arange(pieces), bigrams[np.argsort(-seen.data, kind="stable")])
    return np.sort(by_priority[:max_terms])


def _bigram_keys(piece_ids: Ids, passage: Ids, pieces: int) -> Ids:
    """0 at a passage's start, and where either piece is unknown."""
    previous = np.roll(piece_ids, 1) * (np.diff(passage, prepend=-1) == 0)
    keys: Ids = (previous * pieces + piece_ids) * ((previous > 0) & (piece_ids > 0))
    return keys


def _draw_pairs(
    corpus: Corpus, documents: Collection[str], pairs: int, rng: np.random.Generator
) -> _Passages:
    starts, stops = np.array([(part.start, part.stop) for part in corpus.parts]).T
    shares = (stops - starts) * [part.weight for part in corpus.parts]
    part = rng.choice(len(shares), pairs, p=shares / shares.sum())
    first = rng.integers(starts[part], stops[part])
    neighbour = first + rng.integers(1, _NEIGHBOUR_LINES + 1, pairs)
    chance = _NEIGHBOUR_SHARE * np.array([part.name in documents for part in corpus.parts])
    whole = (rng.random(pairs) < chance[part]) & (neighbour < stops[part])
    piece_ids, passage = corpus.pieces_of(np.append(first, np.where(whole, neighbour, first)))

    lengths = np.bincount(passage)
    past_middle = np.arange(len(passage)) - (lengths.cumsum() - lengths + lengths // 2)[passage]
    # The two middle tokens are in neither half, so that neighbouring tokens' grammar is not learnt.
    in_half = np.where(passage < pairs, past_middle < -1, past_middle > 0)
    kept = in_half | whole[passage % pairs]
    return _Passages(piece_ids[kept], passage[kept], 2 * pairs)


def _terms(batch: _Passages, keys: Ids, pieces: int) -> tuple[Ids, Ids]:
    """The table row and the passage of each piece and bigram that the table has."""
    wanted = np.stack([batch.piece_ids, _bigram_keys(batch.piece_ids, batch.passage, pieces)], 1)
    rows = rows_of(keys, wanted.ravel())
    return rows[rows > 0], batch.passage.repeat(2)[rows > 0]


def _sums(table: Tensor, rows: Ids, groups: Ids, count: int) -> Tensor:
    """For each of `count` groups, the sum of its rows. `groups` is in rising order."""
    offsets = torch.from_numpy(np.searchsorted(groups, np.arange(count)))
    return functional.embedding_bag(torch.from_numpy(rows), table, offsets, mode="sum")


def _contrastive_loss(sums: Tensor) -> Tensor:
    first, second = (sums * (sums.square().sum(1, True) + _NORM_SMOOTHING).rsqrt()).chunk(2)
    logits = first / _TEMPERATURE @ second.T
    return (logits.logsumexp(0) + logits.logsumexp(1) - 2 * logits.diagonal()).mean()
