"""Runs a text of any length one window at a time, in bounded memory and with exact results.

A token's vector needs both stacks, and they read in opposite directions. So the backward stack
first runs over the whole text and records its state at the edge of each window. The forward stack
then runs from the left, and each window's backward outputs are computed again from that state.
This is the trade-off of gradient checkpointing: 50% more recurrent work, for memory that does not
depend on the length. Backward outputs that fit in `spare_bytes` are kept, and not computed again.
Everything but the results stays on the device.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from koelmo.model.arrays import Floats, Halves
from koelmo.model.config import DIRECTIONS, Direction, Pooling
from koelmo.model.runtime.device_array import Value, on_host
from koelmo.model.runtime.onnx_network import OnnxNetwork
from koelmo.model.runtime.pooling import Pooler
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.text.tokenizer import Tokens

_MIN_SPARE_BYTES = 8 << 20
_KEPT_WINDOWS_ON_A_GPU = 4

States = dict[int, Value]  # each recurrent layer's state, by layer number
Layers = dict[int, dict[Direction, Value]]  # each layer's halves, by layer number


@dataclass
class _Window:
    """One window on its way through one stack."""

    start: int
    outputs: list[Value]  # (time, 1, width) for layer 0 and for each layer that has run
    initial_states: States


class LongText:
    def __init__(
        self,
        network: OnnxNetwork,
        tokens: Tokens,
        layers: Sequence[int],
        directions: Sequence[Direction],
        threads: int = 1,
        window_tokens: int | None = None,
    ) -> None:
        self._network, self._tokens, self._threads = network, tokens, threads
        self._layers, self._directions = layers, directions
        self._depth = min(max(layers), network.config.depth)
        self._has_joint = max(layers) > self._depth
        self._stacks = DIRECTIONS if self._has_joint else directions
        self._stack_layers = {min(layer, self._depth) for layer in layers}
        self._window_tokens = max(window_tokens or network.limits.tokens, network.joint_margin)
        self._starts = range(0, len(tokens.spellings), self._window_tokens)

    def windows(self, spare_bytes: int = 0) -> Iterator[list[Halves]]:
        """From left to right, what `OnnxNetwork.run` returns for each window's tokens."""
        for window in self._on_device(spare_bytes):
            yield [{d: on_host(window[k][d]) for d in self._directions} for k in self._layers]

    def pooled(self, poolings: Sequence[Pooling]) -> list[Halves]:
        """What `OnnxNetwork.run` returns with `poolings`. Each window is pooled on the device."""
        layers = [
            {d: Pooler(self._network.operations, d, poolings) for d in self._directions}
            for _ in self._layers
        ]
        for window in self._on_device(0):
            with self._network.limits.slot:
                for layer, poolers in zip(self._layers, layers, strict=True):
                    for direction, pooler in poolers.items():
                        pooler.add(window[layer][direction])
        return [{d: pooler.result() for d, pooler in poolers.items()} for poolers in layers]

    def _on_device(self, spare_bytes: int) -> Iterator[Layers]:
        runs = {
            "forward": (
                self._needed_outputs(window) for window in self._run("forward", self._starts, {})
            ),
            "backward": self._backward_from_the_left(max(spare_bytes, _MIN_SPARE_BYTES)),
        }
        stacked = (
            {
                layer: {d: outputs[layer] for d, outputs in zip(self._stacks, pair, strict=True)}
                for layer in self._stack_layers
            }
            for pair in zip(*(runs[direction] for direction in self._stacks), strict=True)
        )
        return self._with_joint_layer(stacked) if self._has_joint else stacked

    def _backward_from_the_left(self, spare_bytes: int) -> Iterator[dict[int, Value]]:
        """The backward stack's outputs per window, reordered to run from left to right."""
        network = self._network
        kept_tokens = spare_bytes / (4 * network.config.width * len(self._stack_layers))
        if network.device == "cuda":  # the spare bytes are the host's
            kept_tokens = _KEPT_WINDOWS_ON_A_GPU * self._window_tokens
        kept: list[dict[int, Value]] = []
        states_at: dict[int, States] = {}
        for window in self._run("backward", reversed(self._starts), {}):
            if window.start < kept_tokens:
                outputs = self._needed_outputs(window)
                kept.append({k: network.operations.kept(y) for k, y in outputs.items()})
            else:
                # Small copies on the host, which leave onnxruntime's arenas in one piece.
                states = window.initial_states
                states_at[window.start] = {k: on_host(s).copy() for k, s in states.items()}
        for start in self._starts:
            if kept:
                yield kept.pop()
            else:
                yield self._needed_outputs(
                    next(self._run("backward", [start], states_at.pop(start)))
                )

    def _run(
        self, direction: Direction, starts: Iterable[int], states: States
    ) -> Iterator[_Window]:
        """Runs consecutive windows through one stack, and carries `states` from each to the next.

        The layers form a pipeline: layer 1 starts on the next window while layer 2 has this one.
        """

        def run_next_layer(window: _Window) -> None:
            layer, x = len(window.outputs), window.outputs[-1]
            if layer in states:
                window.initial_states[layer] = states[layer]
            y, states[layer] = self._network.run_recurrent_layer(
                direction,
                layer,
                x,
                self._crossed_spaces(direction, window.start, len(x)),
                np.array([len(x)], np.int32),
                states.get(layer),
            )
            window.outputs.append(y)

        waiting = (_Window(start, [self._layer_0(start)], {}) for start in starts)
        running: list[_Window] = []
        # Each round admits one more window, and moves every running window up by one layer.
        while running := [*running, *islice(waiting, 1)]:
            if self._depth:
                with self._network.limits.slot:
                    map_in_threads(run_next_layer, running, self._threads)
            if len(running[0].outputs) > self._depth:
                yield running.pop(0)

    def _with_joint_layer(self, stacked: Iterator[Layers]) -> Iterator[Layers]:
        """The joint layer also reads a margin of each neighbouring window."""
        network, depth, top = self._network, self._depth, max(self._layers)
        margin = network.joint_margin
        before, window = None, next(stacked)
        for start, after in zip(self._starts, chain(stacked, [None]), strict=True):
            first, stop = max(start - margin, 0), start + self._window_tokens
            with network.limits.slot:
                encoded = network.encode([self._tokens.spellings[first : stop + margin]])
                states = {
                    direction: network.operations.concatenate(
                        ([before[depth][direction][-margin:]] if before else [])
                        + [window[depth][direction]]
                        + ([after[depth][direction][:margin]] if after else [])
                    )
                    for direction in DIRECTIONS
                }
                wanted = range(start - first, min(stop - first, len(encoded.rows)))
                joint = network.run_joint_layer(top, encoded, states, wanted)
            yield window | {top: joint}
            before, window = window, after or {}

    def _needed_outputs(self, window: _Window) -> dict[int, Value]:
        return {layer: window.outputs[layer] for layer in self._stack_layers}

    def _layer_0(self, start: int) -> Value:
        spellings = self._tokens.spellings[start : start + self._window_tokens]
        with self._network.limits.slot:
            return self._network.layer_0(self._network.encode([spellings]))

    def _crossed_spaces(self, direction: Direction, start: int, count: int) -> Floats:
        """(count, 1, 1). The backward stack crosses the space before the following token."""
        first = start + (direction == "backward")
        starts_word = self._tokens.starts_word[first : first + count]
        crossed = np.zeros((count, 1, 1), np.float32)
        crossed[: len(starts_word), 0, 0] = starts_word
        if first == 0:  # no space comes before the text
            crossed[0] = 0
        return crossed
