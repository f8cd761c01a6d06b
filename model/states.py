"""The layers below the joint layer, which cost half as much as the whole network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from koelmo.model.arrays import Floats, Halves, Ids
from koelmo.model.config import DIRECTIONS
from koelmo.model.embedder import Embedder
from koelmo.model.folder import Manifest
from koelmo.model.options import Options
from koelmo.model.runtime.batching import run_in_batches
from koelmo.model.runtime.lengths import longest_first
from koelmo.model.text.tokenizer import Tokens


@dataclass(frozen=True)
class States:
    """Some texts' tokens, end to end. A last row of zeros stands for no token."""

    counts: list[int]  # of each text's tokens
    offsets: Ids  # (tokens, 2), each within its text
    tokens: Floats  # (tokens + 1, width): layer 0, which has no context
    recurrent: Floats  # (tokens + 1, depth * 2 * width): each layer's forward and backward state


class _BelowTheJointLayer(Options):
    def layer_weights(self, manifest: Manifest) -> dict[int, float]:
        return dict.fromkeys(range(manifest.network.depth + 1), 1.0)


def recurrent_states(embedder: Embedder, texts: Sequence[str]) -> States:
    network = embedder._network
    tokenised = list(map(network.tokenizer.split, texts))
    counts = [len(tokens.offsets) for tokens in tokenised]
    starts, width = np.cumsum([0, *counts]), network.config.width
    tokens = np.empty((starts[-1] + 1, width), np.float32)
    recurrent = np.empty((len(tokens), network.config.depth, len(DIRECTIONS), width), np.float32)
    tokens[-1] = recurrent[-1] = 0

    def finish(index: int, _: Tokens, windows: Iterable[Halves]) -> None:
        at = starts[index]
        for halves in windows:
            rows = slice(at, at := at + halves["forward"].shape[1])
            tokens[rows] = halves["forward"][0]
            for side, direction in enumerate(DIRECTIONS):
                recurrent[rows, :, side] = halves[direction][1:].swapaxes(0, 1)

    numbered = ((index, tokenised[index]) for index in longest_first(counts))
    run_in_batches(network, numbered, _BelowTheJointLayer("all"), finish)
    spans = chain.from_iterable(chain.from_iterable(text.offsets for text in tokenised))
    offsets = np.fromiter(spans, np.int64).reshape(-1, 2)
    return States(counts, offsets, tokens, recurrent.reshape(len(tokens), -1))
