"""Reduces a text's token vectors to word vectors or to one vector, a window at a time.

A window is a run of consecutive tokens, as (..., tokens, width) halves. A short text is one window.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from koelmo.model.arrays import Floats, Halves, Ids
from koelmo.model.config import Pooling
from koelmo.model.options import Options


def unit_means(windows: Iterable[Halves], token_counts: Ids) -> Iterator[Halves]:
    """Averages the tokens of each unit, such as a word. Every unit has at least one token.

    A unit that crosses the edge of a window comes out with the window in which it ends.
    """
    ends = np.cumsum(token_counts)
    tokens_done = units_done = 0
    unfinished_sums: Halves = {}
    for halves in windows:
        length = rows_in(halves)
        count = int(np.searchsorted(ends, tokens_done + length, "right")) - units_done
        units = slice(units_done, units_done + count)
        firsts = np.append(0, ends[units] - tokens_done)
        means: Halves = {}
        for direction, half in halves.items():
            sums = np.add.reduceat(half, firsts[firsts < length], -2)
            if direction in unfinished_sums:
                sums[..., 0, :] += unfinished_sums.pop(direction)
            if sums.shape[-2] > count:
                unfinished_sums[direction] = sums[..., -1, :]
            means[direction] = sums[..., :count, :]
            means[direction] /= token_counts[units, None].astype(np.float32)
        tokens_done, units_done = tokens_done + length, units.stop
        if count:
            yield means


def pool(windows: Iterable[Halves], poolings: Sequence[Pooling], options: Options) -> list[Floats]:
    """One (..., dim) vector per pooling."""
    rows = 0
    total: Any = 0.0
    largest: Any = -np.inf
    final_states: Halves = {}
    for halves in windows:
        if "mean" in poolings:
            # Summed in float64, so that rounding errors do not add up over a long text.
            total += options.pooled(halves, "mean").astype(np.float64) * rows_in(halves)
        if "max" in poolings:
            largest = np.maximum(largest, options.pooled(halves, "max"))
        if "last" in poolings:
            # The backward stack ends in the first window, and the forward stack in the last.
            final_states |= {d: half for d, half in halves.items() if d == "forward" or not rows}
        rows += rows_in(halves)
    pooled = {"mean": total / rows, "max": largest}
    if final_states:
        pooled["last"] = options.pooled(final_states, "last")
    return [pooled[pooling] for pooling in poolings]


def rows_in(halves: Halves) -> int:
    return int(next(iter(halves.values())).shape[-2])
