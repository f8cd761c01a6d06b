"""Skip-gram with negative sampling (Mikolov et al., 2013), as small matrix products.

The text is cut into blocks. Every pair within a block is scored by one product, and a block's
tokens share their negative samples. No threads race, so a seed gives the same vectors each time.
"""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from koelmo.model.text.tokenizer import UNKNOWN_ID
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.sampling import epoch_blocks
from koelmo.training.tables.adagrad import AdagradTable

_MAX_PASSES = 20
_WINDOW = 10
_SUBSAMPLING_FREQUENCY = 1e-4
_NEGATIVES_PER_PAIR = 2
_LEARNING_RATE = 0.15
_BLOCK_TOKENS = 32
_NEGATIVES_PER_BLOCK = 32
_BLOCKS_PER_STEP = 64
_SENTENCE_RANGES_PER_READ = 512


def skip_gram(corpus: Corpus, dim: int, tokens: int, seed: int) -> NDArray[np.float32]:
    """Trains on about `tokens` tokens, and returns a row for each piece."""
    counts, rng = corpus.piece_counts() + 0.5, np.random.default_rng(seed)
    tokens = min(tokens, _MAX_PASSES * int(counts.sum()))
    start = torch.from_numpy(rng.standard_normal((len(counts), dim), np.float32)) / dim
    centres, contexts = (AdagradTable(x, smoothing=1e-3) for x in (start, torch.zeros_like(start)))
    noise = np.cumsum(counts**0.75)
    distance = (torch.arange(_BLOCK_TOKENS)[:, None] - torch.arange(_BLOCK_TOKENS)).abs()
    by_distance = (1 - (distance - 1) / _WINDOW).clamp(min=0) * (distance > 0)

    for ids, sentence, done in _steps(corpus, counts / counts.sum(), tokens, seed):
        drawn = noise.searchsorted(rng.random((len(ids), _NEGATIVES_PER_BLOCK)) * noise[-1])
        others = torch.cat([ids, torch.from_numpy(drawn)], 1)
        x, y = centres.rows(ids), contexts.rows(others)
        errors = (x @ y.mT).sigmoid_().neg_()  # the labels are added below
        pairs = by_distance * (sentence[:, :, None] == sentence[:, None])
        errors[..., :_BLOCK_TOKENS].add_(1).mul_(pairs)
        errors[..., _BLOCK_TOKENS:] *= pairs.sum(2, True) * _NEGATIVES_PER_PAIR / drawn.shape[1]
        rate = _LEARNING_RATE * min(2 * (1 - done), 1)
        centres.ascend(ids, errors @ y, rate)
        contexts.ascend(others, errors.mT @ x, rate)
    return centres.vectors.numpy()


def _steps(
    corpus: Corpus, frequency: NDArray[np.float64], tokens: int, seed: int
) -> Iterator[tuple[Tensor, Tensor, float]]:
    """Piece ids and sentence numbers, both (blocks, block tokens), and the fraction done."""
    ratio = _SUBSAMPLING_FREQUENCY / frequency
    chance, rng, read = np.sqrt(ratio) + ratio, np.random.default_rng([seed, 1]), 0
    chance[UNKNOWN_ID] = 0
    with tqdm(None, "Word vectors", tokens, False, unit=" tokens", unit_scale=True) as bar:
        for ids, sentence in _text(corpus, seed):
            kept = np.flatnonzero(rng.random(len(ids)) < chance[ids])
            blocks = kept[: len(kept) - len(kept) % _BLOCK_TOKENS].reshape(-1, _BLOCK_TOKENS)
            blocks = rng.permutation(blocks)  # so that one document's words do not crowd a step
            for at in range(0, len(blocks), _BLOCKS_PER_STEP):
                step = blocks[at : at + _BLOCKS_PER_STEP]
                yield torch.from_numpy(ids[step]), torch.from_numpy(sentence[step]), read / tokens
            bar.update(len(ids))
            if (read := read + len(ids)) >= tokens:
                return


def _text(corpus: Corpus, seed: int) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    for epoch in range(_MAX_PASSES):
        ranges = epoch_blocks(corpus, seed, epoch)
        for at in range(0, len(ranges), _SENTENCE_RANGES_PER_READ):
            part = ranges[at : at + _SENTENCE_RANGES_PER_READ]
            yield corpus.pieces_of(np.concatenate([np.arange(*bounds) for bounds in part]))
