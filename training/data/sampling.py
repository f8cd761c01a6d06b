"""The order in which training reads the corpus: a pure function of the seed and a position.

Short blocks of sentences are shuffled over the whole corpus. A pool of blocks is then sorted by
length and cut into batches, so that they need almost no padding.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from koelmo.training.data.corpus import Corpus

_BLOCK_SENTENCES = 16
_POOL_BLOCKS = 512

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Position:
    """Where the next batch is."""

    epoch: int = 0
    pool: int = 0
    batch: int = 0


# A batch's sentences, the position after it, and the epochs read by then.
ScheduledBatch = tuple[Indices, Position, float]


def epoch_blocks(corpus: Corpus, seed: int, epoch: int) -> Indices:
    """(blocks, 2) sentence ranges. A file of weight 2.5 has each block two or three times."""
    rng = np.random.default_rng([seed, epoch])
    blocks = []
    for part in corpus.parts:
        starts = np.arange(part.start, part.stop, _BLOCK_SENTENCES)
        repeats = (part.weight + rng.random(len(starts))).astype(np.int64)
        repeats[:1] = repeats[:1].clip(min=1)  # so that small weights never give an empty epoch
        starts = np.repeat(starts, repeats)
        blocks.append(np.stack([starts, np.minimum(starts + _BLOCK_SENTENCES, part.stop)], axis=1))
    return rng.permutation(np.concatenate(blocks))


def batches_from(
    corpus: Corpus, batch_tokens: int, seed: int, start: Position
) -> Iterator[ScheduledBatch]:
    """Yields the batches from `start` on, without end."""
    first_pool, first_batch = start.pool, start.batch
    for epoch in count(start.epoch):
        blocks = epoch_blocks(corpus, seed, epoch)
        pools = np.array_split(blocks, -(-len(blocks) // _POOL_BLOCKS))
        for pool in range(first_pool, len(pools)):
            sentences = np.concatenate([np.arange(*block) for block in pools[pool]])
            batches = by_length(sentences, corpus.train.starts, batch_tokens)
            order = np.random.default_rng([seed, epoch, pool]).permutation(len(batches))
            for batch in range(first_batch, len(batches)):
                epochs = epoch + (pool + (batch + 1) / len(batches)) / len(pools)
                yield batches[order[batch]], Position(epoch, pool, batch + 1), epochs
            first_batch = 0
        first_pool = 0


def shard(schedule: Iterator[ScheduledBatch], rank: int, size: int) -> Iterator[ScheduledBatch]:
    """Every `size`-th batch, for one process. All processes record the same position each step."""
    while batches := list(islice(schedule, size)):
        yield batches[rank][0], *batches[-1][1:]


def by_length(sentences: Indices, starts: Indices, batch_tokens: int) -> list[Indices]:
    """Cuts sentences into batches of similar length and of about `batch_tokens` tokens each."""
    lengths = starts[sentences + 1] - starts[sentences]
    order = np.argsort(lengths, kind="stable")
    tokens_before = np.cumsum(lengths[order]) - lengths[order]
    numbers = tokens_before * -(-lengths.sum() // batch_tokens) // lengths.sum()
    return np.split(sentences[order], np.flatnonzero(np.diff(numbers)) + 1)
