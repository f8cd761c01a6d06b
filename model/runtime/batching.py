"""Runs many texts through the network: batched by length, with the batches spread over threads.

Texts are tokenised a batch at a time by whichever thread is free, while the other threads are in
onnxruntime. They should come longest first, for which the number of characters is near enough.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from traceback import clear_frames

import numpy as np

from koelmo.model.arrays import Floats, Halves
from koelmo.model.config import Pooling
from koelmo.model.options import Options
from koelmo.model.runtime.device_memory import MIN_BATCH_TOKENS, BatchLimits, DeviceMemoryError
from koelmo.model.runtime.lengths import batches_by_length
from koelmo.model.runtime.long_text import LongText
from koelmo.model.runtime.onnx_network import OnnxNetwork
from koelmo.model.runtime.threads import drain_in_threads
from koelmo.model.text.tokenizer import Tokens

_LOOK_AHEAD_BATCHES = 4  # a batch is chosen from this many batches' worth of tokenised texts

Numbered = tuple[int, Tokens]  # a text with its index in the caller's list


@dataclass(frozen=True)
class _Batch:
    indices: list[int]
    texts: list[Tokens]
    budget: int  # the limit on tokens when it was made

    @property
    def is_one_long_text(self) -> bool:
        return len(self.texts[0].spellings) > self.budget


def run_in_batches(
    network: OnnxNetwork,
    texts: Iterable[Numbered],
    options: Options,
    finish: Callable[[int, Tokens, Iterable[Halves]], None],
    spare_bytes: Callable[[int], int] = lambda index: 0,
) -> None:
    """Calls `finish` with each non-empty text and its windows, in any order and thread.

    A window holds the mixed layers of consecutive tokens, as (..., tokens, width) halves. Only a
    text that is longer than a batch has several, and `spare_bytes` is the memory that it may use
    to save time. If device memory runs out between them, `finish` is called again from the start.
    """
    weights = options.layer_weights(network.manifest)
    layers, shares, directions = list(weights), list(weights.values()), options.directions

    def column_of(halves: Halves, column: int, length: int | None = None) -> Halves:
        return {direction: half[..., :length, column, :] for direction, half in halves.items()}

    def run(batch: _Batch, threads: int) -> None:
        if batch.is_one_long_text:
            [index], [text] = batch.indices, batch.texts
            long_text = LongText(network, text, layers, directions, threads, batch.budget)
            windows = long_text.windows(spare_bytes(index))
            finish(index, text, (column_of(options.mixed(w, shares), 0) for w in windows))
            return
        halves = options.mixed(network.run(batch.texts, layers, directions, (), threads), shares)
        for column, (index, text) in enumerate(zip(batch.indices, batch.texts, strict=True)):
            finish(index, text, [column_of(halves, column, len(text.spellings))])

    _for_each_batch(network, texts, run)


def pool_in_batches(
    network: OnnxNetwork,
    texts: Iterable[Numbered],
    options: Options,
    poolings: Sequence[Pooling],
    pooled: Floats,
) -> None:
    """Writes each non-empty text's row of `pooled`, which is (texts, poolings, ..., dim).

    A whole batch is pooled at once on the device, so each pooling needs `Options.can_pool_first`.
    """
    weights = options.layer_weights(network.manifest)
    layers, shares, directions = list(weights), list(weights.values()), options.directions

    def run(batch: _Batch, threads: int) -> None:
        if batch.is_one_long_text:
            long_text = LongText(network, batch.texts[0], layers, directions, threads, batch.budget)
            outputs = long_text.pooled(poolings)
        else:
            outputs = network.run(batch.texts, layers, directions, poolings, threads)
        merged = options.merged(options.mixed(outputs, shares))  # (..., poolings, batch, dim)
        pooled[batch.indices] = np.moveaxis(merged, (-2, -3), (0, 1))

    _for_each_batch(network, texts, run)


def _for_each_batch(
    network: OnnxNetwork, texts: Iterable[Numbered], run: Callable[[_Batch, int], None]
) -> None:
    """Calls `run` with each batch and the number of threads that it may use."""
    limits = network.limits
    batches = _batches(texts, limits)
    first = list(islice(batches, limits.in_flight))
    if not first:
        return

    def run_or_split(batch: _Batch) -> None:
        waiting = [batch]
        while waiting:
            try:
                run(batch := waiting.pop(), limits.in_flight // len(first))
            except DeviceMemoryError as error:
                clear_frames(error.__traceback__)  # they hold the batch's arrays
                network.release_memory()
                if batch.budget <= MIN_BATCH_TOKENS:
                    raise
                limits.halve(batch.budget)
                waiting += _batches(zip(batch.indices, batch.texts, strict=True), limits)

    drain_in_threads(run_or_split, chain(first, batches), len(first))


def _batches(texts: Iterable[Numbered], limits: BatchLimits) -> Iterator[_Batch]:
    """Takes texts only as they are needed, and leaves out those that have no tokens."""
    coming = (numbered for numbered in texts if numbered[1].spellings)
    waiting: dict[int, Tokens] = {}
    waiting_tokens = 0
    while True:
        budget = limits.tokens
        while waiting_tokens < _LOOK_AHEAD_BATCHES * budget and (numbered := next(coming, None)):
            index, waiting[index] = numbered
            waiting_tokens += len(waiting[index].spellings)
        if not waiting:
            return
        indices, lengths = list(waiting), [len(text.spellings) for text in waiting.values()]
        longest = next(batches_by_length(lengths, budget, padding=budget // 16))
        waiting_tokens -= sum(lengths[at] for at in longest)
        chosen = [indices[at] for at in longest]
        yield _Batch(chosen, list(map(waiting.pop, chosen)), budget)
