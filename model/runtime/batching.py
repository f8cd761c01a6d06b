"""Runs many texts through the network: batched by length, with the batches spread over threads."""

from collections.abc import Sequence

import numpy as np

from koelmo.model.arrays import Floats, Halves
from koelmo.model.config import Pooling
from koelmo.model.folder import Manifest
from koelmo.model.options import Options
from koelmo.model.runtime.onnx_network import OnnxNetwork
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.text.alignment import Alignment


def run_in_batches(
    network: OnnxNetwork,
    manifest: Manifest,
    alignments: Sequence[Alignment],
    options: Options,
    poolings: Sequence[Pooling] = (),
) -> dict[int, Floats]:
    """Each text's vectors, by its index. Empty texts are left out."""
    weights = options.layer_weights(manifest)
    lengths = [len(aligned.tokens.spellings) for aligned in alignments]
    batches = batches_by_length(lengths, network.batch_tokens)
    threads_per_batch = network.parallel_batches // max(len(batches), 1)
    results: dict[int, Floats] = {}
    pooling = poolings[0] if len(poolings) == 1 else None
    pool_on_device = (
        pooling and network.pools_on_device and options.can_pool_first(pooling, len(weights))
    )

    def finish(halves: Halves) -> Floats:
        if poolings:
            return np.array([options.pooled(halves, each) for each in poolings])
        return options.scaled(options.merged(halves))

    def run_batch(batch: list[int]) -> None:
        layers = network.run(
            [alignments[index].tokens for index in batch],
            list(weights),
            options.directions,
            pooling if pool_on_device else None,
            threads_per_batch,
        )
        halves = options.mixed(layers, list(weights.values())).items()
        for column, index in enumerate(batch):
            averaged, length = alignments[index].averaged, lengths[index]
            results[index] = finish(
                {direction: averaged(half[..., :length, column, :]) for direction, half in halves}
            )

    map_in_threads(run_batch, batches, network.parallel_batches)
    return results


def batches_by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Groups the non-empty texts' indices by length, so that little of a batch is padding.

    A batch holds at most `budget` tokens, padding included. A longer text has a batch to itself.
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
