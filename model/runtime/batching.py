"""Runs many texts through the network: batched by length, with the batches spread over threads."""

from collections.abc import Callable, Iterable, Sequence

from koelmo.model.arrays import Halves
from koelmo.model.config import Pooling
from koelmo.model.options import Options
from koelmo.model.runtime.long_text import LongText
from koelmo.model.runtime.onnx_network import OnnxNetwork
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.text.tokenizer import Tokens


def run_in_batches(
    network: OnnxNetwork,
    texts: Sequence[Tokens],
    options: Options,
    finish: Callable[[int, Iterable[Halves]], None],
    *,
    pooling: Pooling | None = None,
    spare_bytes: Callable[[int], int] = lambda index: 0,
) -> None:
    """Calls `finish` with each non-empty text's index and its windows, in any order and thread.

    A window holds the mixed layers of consecutive tokens, as (..., tokens, width) halves. Only a
    text that is longer than a batch has several, and `spare_bytes` is the memory that it may use
    to save time. `pooling` is the pooling that `finish` will apply. Where the device can apply it
    first, the text comes as a single row.
    """
    weights = options.layer_weights(network.manifest)
    layers, shares = list(weights), list(weights.values())
    lengths = [len(text.spellings) for text in texts]
    batches = batches_by_length(lengths, network.batch_tokens)
    threads_per_batch = network.parallel_batches // max(len(batches), 1)
    if not (pooling and network.pools_on_device and options.can_pool_first(pooling, len(layers))):
        pooling = None

    def column_of(halves: Halves, column: int, length: int | None = None) -> Halves:
        return {direction: half[..., :length, column, :] for direction, half in halves.items()}

    def run_batch(batch: list[int]) -> None:
        if lengths[first := batch[0]] > network.batch_tokens:
            text = LongText(network, texts[first], layers, options.directions, threads_per_batch)
            windows = text.windows(spare_bytes(first))
            finish(first, (column_of(options.mixed(window, shares), 0) for window in windows))
            return
        outputs = network.run(
            [texts[index] for index in batch],
            layers,
            options.directions,
            pooling,
            threads_per_batch,
        )
        halves = options.mixed(outputs, shares)
        for column, index in enumerate(batch):
            finish(index, [column_of(halves, column, lengths[index])])

    map_in_threads(run_batch, batches, network.parallel_batches)


def batches_by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Groups the non-empty texts' indices by length, so that little of a batch is padding.

    A batch holds at most `budget` tokens, of which padding is at most a sixteenth of `budget`.
    A longer text has a batch to itself.
    """
    order = sorted((i for i, n in enumerate(lengths) if n), key=lengths.__getitem__, reverse=True)
    batches: list[list[int]] = []
    longest = padding = 0
    for index in order:
        padding += longest - lengths[index]
        if not batches or (len(batches[-1]) + 1) * longest > budget or padding > budget // 16:
            batches.append([])
            longest, padding = lengths[index], 0
        batches[-1].append(index)
    return batches
