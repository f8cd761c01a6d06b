"""Runs many texts through the network: batched by length, with the batches spread over threads.

Texts are tokenised a batch at a time by whichever thread is free, while the other threads are in
onnxruntime. They should come longest first, for which the number of characters is near enough.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from traceback import clear_frames

import numpy as np

from koelmo.model.arrays import Floats, Halves
from koelmo.model.config import Pooling, Precision
from koelmo.model.errors import ModelError
from koelmo.model.folder import ModelFolder
from koelmo.model.options import Options
from koelmo.model.runtime.batch_run import BatchRun
from koelmo.model.runtime.device import Device
from koelmo.model.runtime.device_memory import (
    MIN_BATCH_TOKENS,
    BatchLimits,
    DeviceMemoryError,
    free_bytes,
)
from koelmo.model.runtime.lengths import batches_by_length
from koelmo.model.runtime.onnx_network import BATCH_TOKENS, OnnxNetwork
from koelmo.model.runtime.session import shrinking_arenas
from koelmo.model.runtime.threads import drain_in_threads
from koelmo.model.text.tokenizer import Tokens

_LOOK_AHEAD_BATCHES = 4  # a batch is chosen from this many batches' worth of tokenised texts

Numbered = tuple[int, Tokens]  # a text with its index in the caller's list
_Batch = tuple[list[int], list[Tokens], int]  # indices, texts, and the limit on tokens when made


def started_network(
    folder: ModelFolder, device: Device, threads: int, precision: Precision
) -> OnnxNetwork:
    """It has run once, which proves that the model and the device work."""
    network = OnnxNetwork(folder, device, threads, precision)
    if not all(np.isfinite(half).all() for half in _warm_up(network).values()):
        raise ModelError(f"{folder.path} gives NaN: its weights are damaged")
    if device == "cuda":  # only now has CUDA taken the memory that it needs for itself
        network.limits = BatchLimits.fitted(BATCH_TOKENS[device], network.config, free_bytes())
    return network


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
    shares = list(options.layer_weights(network.manifest).values())

    def column_of(column: int, length: int, halves: Halves) -> Halves:
        return {direction: half[..., :length, column, :] for direction, half in halves.items()}

    def use(indices: list[int], run: BatchRun) -> None:
        mixed = (options.mixed(layers, shares) for layers in run.windows(spare_bytes(indices[0])))
        windows = list(mixed) if len(indices) > 1 else mixed
        for column, (index, text) in enumerate(zip(indices, run.texts, strict=True)):
            finish(index, text, map(partial(column_of, column, len(text.spellings)), windows))

    _for_each_batch(network, texts, options, use)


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
    shares = list(options.layer_weights(network.manifest).values())

    def use(indices: list[int], run: BatchRun) -> None:
        merged = options.merged(options.mixed(run.pooled(poolings), shares))
        pooled[indices] = np.moveaxis(merged, (-2, -3), (0, 1))  # from (..., poolings, batch, dim)

    _for_each_batch(network, texts, options, use)


def _for_each_batch(
    network: OnnxNetwork,
    texts: Iterable[Numbered],
    options: Options,
    use: Callable[[list[int], BatchRun], None],
) -> None:
    limits, layers = network.limits, list(options.layer_weights(network.manifest))
    batches = _batches(texts, limits)
    first = list(islice(batches, limits.in_flight))

    def run_or_split(batch: _Batch) -> None:
        waiting, threads = [batch], limits.in_flight // len(first)
        while waiting:
            indices, texts, budget = waiting.pop()
            try:
                use(indices, BatchRun(network, texts, layers, options.directions, threads, budget))
            except DeviceMemoryError as error:
                clear_frames(error.__traceback__)  # they hold the batch's arrays
                _release_memory(network)
                if budget <= MIN_BATCH_TOKENS:
                    raise
                limits.halve(budget)
                waiting += _batches(zip(indices, texts, strict=True), limits)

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
        # Small batches are slower per token, so the last few texts are worth more padding.
        padding = budget // (16 if waiting_tokens > budget else 8)
        longest = next(batches_by_length(lengths, budget, padding))
        waiting_tokens -= sum(lengths[at] for at in longest)
        chosen = [indices[at] for at in longest]
        yield chosen, list(map(waiting.pop, chosen)), budget


def _release_memory(network: OnnxNetwork) -> None:
    """Gives back the device memory that no batch is using, by a tiny run of every graph."""
    with shrinking_arenas():
        with suppress(DeviceMemoryError):
            list(network.encoder.runs(["."], network.limits.tokens))
        with suppress(DeviceMemoryError):
            _warm_up(network)


def _warm_up(network: OnnxNetwork) -> Halves:
    text = network.tokenizer.split("시작 start")
    return BatchRun(network, [text], [network.config.top_layer]).pooled(["mean"])[0]
