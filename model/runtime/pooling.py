"""Reduces a text's token vectors to word vectors or to one vector, a window at a time.

A window is a run of consecutive tokens. A short text is one window.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Halves, Ids
from koelmo.model.config import Direction, Pooling
from koelmo.model.options import Options
from koelmo.model.runtime.device_array import Value, on_host
from koelmo.model.runtime.operations import HostOperations, Operations


class Pooler:
    """Pools one direction's vectors on the device that holds them. Windows come from the left."""

    def __init__(
        self, operations: Operations, direction: Direction, poolings: Sequence[Pooling]
    ) -> None:
        self._operations, self._direction, self._poolings = operations, direction, poolings
        self._pooled: dict[str, Any] = {"mean": 0.0, "max": -np.inf}
        self._counts: Any = 0

    def add(self, y: Value, real: NDArray[np.bool_] | None = None) -> Self:
        """`y` is (time, batch, width), and `real` is (time, batch) and false for padding."""
        real = np.ones(y.shape[:2], np.bool_) if real is None else real
        pooled, counts = self._pooled, real.sum(0)[:, None]
        self._counts += counts
        if wanted := {"mean", "max"}.intersection(self._poolings):
            window = self._operations.pooled(y, real, wanted)
        if "mean" in wanted:
            # In float64, so that rounding errors do not add up over a long text.
            pooled["mean"] += (on_host(window["mean"]) - pooled["mean"]) * (counts / self._counts)
        if "max" in wanted:
            pooled["max"] = np.maximum(pooled["max"], on_host(window["max"]))
        # The backward stack ends in the first window, and the forward stack in the last.
        if "last" in self._poolings and (self._direction == "forward" or "last" not in pooled):
            step = counts[:, 0] - 1 if self._direction == "forward" else 0
            cells = step * len(counts) + np.arange(len(counts))
            pooled["last"] = on_host(self._operations.gather(y.reshape(-1, y.shape[-1]), cells))
        return self

    def result(self) -> Floats:
        """(poolings, batch, width)."""
        return np.array([self._pooled[pooling] for pooling in self._poolings], np.float32)


def unit_means(windows: Iterable[Halves], token_counts: Ids) -> Iterator[Halves]:
    """Averages (..., tokens, width) halves over each unit, such as a word. None may be empty.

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


def pool(windows: Iterable[Halves], poolings: Sequence[Pooling], options: Options) -> Floats:
    """(poolings, layers or 1, dim), from one text's (..., tokens, width) halves on the host."""

    def layers_as_batch(vectors: Floats) -> Floats:
        return vectors.reshape(-1, *vectors.shape[-2:]).swapaxes(0, 1)

    # The largest of a sum is not the sum of the largest, so only "last" is taken before merging.
    merged = Pooler(HostOperations(), "forward", poolings)
    ends = {d: Pooler(HostOperations(), d, ["last"]) for d in options.directions}
    for halves in windows:
        merged.add(layers_as_batch(options.merged(halves)))
        for direction, half in halves.items() if "last" in poolings else ():
            ends[direction].add(layers_as_batch(half))
    pooled = merged.result()
    if "last" in poolings:
        last = options.merged({direction: end.result() for direction, end in ends.items()})
        pooled[np.array(poolings) == "last"] = last
    return pooled


def rows_in(halves: Halves) -> int:
    return int(next(iter(halves.values())).shape[-2])
