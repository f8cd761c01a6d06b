"""Runs a batch through the stages that are asked for, a window of time steps at a time.

Short texts are one window. A text of any length takes bounded memory, and gets exact results.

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

from koelmo.model.arrays import Halves
from koelmo.model.config import DIRECTIONS, Direction, Pooling
from koelmo.model.runtime.device_array import Value, on_host
from koelmo.model.runtime.onnx_network import Encoded, OnnxNetwork
from koelmo.model.runtime.pooling import Pooler
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.text.tokenizer import Tokens

_MIN_SPARE_BYTES = 8 << 20
_KEPT_WINDOWS_ON_A_GPU = 4

States = dict[int, Value]  # each recurrent layer's state, by layer number
Outputs = dict[int, Value]  # one stack's (time, batch, width), by layer number
Layers = dict[int, dict[Direction, Value]]  # each layer's halves, by layer number


@dataclass
class _Window:
    """One window on its way through one stack."""

    start: int
    outputs: list[Value]  # (time, batch, width) for layer 0 and for each layer that has run
    initial_states: States


class BatchRun:
    """No text may be empty, and one that is longer than `window_tokens` must be alone."""

    def __init__(
        self,
        network: OnnxNetwork,
        texts: Sequence[Tokens],
        layers: Sequence[int],
        directions: Sequence[Direction] = DIRECTIONS,
        threads: int = 1,
        window_tokens: int | None = None,
    ) -> None:
        self._network, self.texts, self._threads = network, texts, threads
        self._layers, self._directions = layers, directions
        self._depth = min(max(layers), network.config.depth)
        self._has_joint = max(layers) > self._depth
        self._stacks = DIRECTIONS if self._has_joint else directions
        self._stack_layers = {min(layer, self._depth) for layer in layers}
        self._window_tokens = max(window_tokens or network.limits.tokens, network.joint_margin)
        self._whole: Encoded | None = None  # the only window's tokens, which are looked up once

        lengths = np.array([len(text.spellings) for text in texts])
        self._real = np.arange(lengths.max())[:, None] < lengths  # false for padding
        self._starts = range(0, len(self._real), self._window_tokens)
        # 1 where a space comes before the token, for one step past the end too.
        self._spaces = np.zeros((len(self._real) + 1, len(texts), 1), np.float32)
        starts_word = np.fromiter(chain.from_iterable(text.starts_word for text in texts), bool)
        self._spaces[:-1, :, 0].T[self._real.T] = starts_word  # transposed, it fills text by text
        self._spaces[0] = 0  # a text's first token starts a word, but follows no space

    def windows(self, spare_bytes: int = 0) -> Iterator[list[Halves]]:
        """Each layer's halves, (time, batch, width). Values past a text's end mean nothing."""
        on_device = self._on_device(spare_bytes)
        for _ in self._starts:
            with self._network.limits.slot:
                window = next(on_device)
                layers = [{d: on_host(y[d]) for d in self._directions} for y in window]
            yield layers

    def pooled(self, poolings: Sequence[Pooling]) -> list[Halves]:
        """Each layer's halves, (poolings, batch, width). Each window is pooled on the device."""
        on_device, operations = self._on_device(0), self._network.operations
        layers = [
            {d: Pooler(operations, d, poolings) for d in self._directions} for _ in self._layers
        ]
        for start in self._starts:
            with self._network.limits.slot:
                for halves, poolers in zip(next(on_device), layers, strict=True):
                    for direction, pooler in poolers.items():
                        pooler.add(halves[direction], self._real[self._steps(start)])
        return [{d: pooler.result() for d, pooler in poolers.items()} for poolers in layers]

    def _on_device(self, spare_bytes: int) -> Iterator[list[dict[Direction, Value]]]:
        """For each window, the halves of each layer that was asked for."""
        stacked = self._stacked(max(spare_bytes, _MIN_SPARE_BYTES))
        margin, top = self._network.joint_margin, max(self._layers)
        before, window = None, next(stacked)
        for start, after in zip(self._starts, chain(stacked, [None]), strict=True):
            if self._has_joint:  # it also reads a margin of each neighbouring window
                read = slice(max(start - margin, 0), start + self._window_tokens + margin)
                states = {
                    direction: self._network.operations.concatenate(
                        ([before[self._depth][direction][-margin:]] if before else [])
                        + [half]
                        + ([after[self._depth][direction][:margin]] if after else [])
                    )
                    for direction, half in window[self._depth].items()
                }
                encoded = self._encoded(read)
                wanted = range(len(encoded.rows))[self._steps(start - read.start)]
                window[top] = self._network.run_joint_layer(top, encoded, states, wanted)
            yield [window[layer] for layer in self._layers]
            before, window = window, after or {}

    def _stacked(self, spare_bytes: int) -> Iterator[Layers]:
        pairs: Iterable[Sequence[Outputs]]
        if len(self._starts) == 1:  # the directions run side by side
            self._whole = self._encoded(self._steps(0))
            tokens = self._network.layer_0(self._whole)

            def run(direction: Direction) -> Outputs:
                return self._needed(next(self._run(direction, [_Window(0, [tokens], {})], {})))

            pairs = [map_in_threads(run, self._stacks, self._threads if self._depth else 1)]
        else:
            forward = map(self._needed, self._run("forward", map(self._window, self._starts), {}))
            runs = {"forward": forward, "backward": self._backward_from_the_left(spare_bytes)}
            pairs = zip(*(runs[direction] for direction in self._stacks), strict=True)
        for pair in pairs:
            yield {
                layer: {d: outputs[layer] for d, outputs in zip(self._stacks, pair, strict=True)}
                for layer in self._stack_layers
            }

    def _backward_from_the_left(self, spare_bytes: int) -> Iterator[Outputs]:
        network = self._network
        kept_tokens = spare_bytes / (4 * network.config.width * len(self._stack_layers))
        if network.device == "cuda":  # the spare bytes are the host's
            kept_tokens = _KEPT_WINDOWS_ON_A_GPU * self._window_tokens
        kept: list[Outputs] = []
        states_at: dict[int, States] = {}
        for window in self._run("backward", map(self._window, reversed(self._starts)), {}):
            if window.start < kept_tokens:
                outputs = self._needed(window)
                kept.append({k: network.operations.kept(y) for k, y in outputs.items()})
            else:
                # Small copies on the host, which leave onnxruntime's arenas in one piece.
                states = window.initial_states
                states_at[window.start] = {k: on_host(s).copy() for k, s in states.items()}
        while kept:
            yield kept.pop()
        for start, states in reversed(states_at.items()):
            yield self._needed(next(self._run("backward", [self._window(start)], states)))

    def _run(
        self, direction: Direction, windows: Iterable[_Window], states: States
    ) -> Iterator[_Window]:
        """Runs consecutive windows through one stack, and carries `states` from each to the next.

        The layers form a pipeline: layer 1 starts on the next window while layer 2 has this one.
        """
        # The backward stack arrives from the right, so it crosses the space before the next token.
        spaces = self._spaces[:-1] if direction == "forward" else self._spaces[1:]

        def run_next_layer(window: _Window) -> None:
            layer, steps = len(window.outputs), self._steps(window.start)
            if layer in states:
                window.initial_states[layer] = states[layer]
            lengths = self._real[steps].sum(0, dtype=np.int32)
            y, states[layer] = self._network.run_recurrent_layer(
                direction, layer, window.outputs[-1], spaces[steps], lengths, states.get(layer)
            )
            window.outputs.append(y)

        waiting, running = iter(windows), list[_Window]()
        # Each round admits one more window, and moves every running window up by one layer.
        while running := [*running, *islice(waiting, 1)]:
            if self._depth:
                map_in_threads(run_next_layer, running, self._threads)
            if len(running[0].outputs) > self._depth:
                yield running.pop(0)

    def _steps(self, start: int) -> slice:
        return slice(start, start + self._window_tokens)

    def _window(self, start: int) -> _Window:
        return _Window(start, [self._network.layer_0(self._encoded(self._steps(start)))], {})

    def _encoded(self, steps: slice) -> Encoded:
        spellings = (text.spellings[steps] for text in self.texts)
        return self._whole or self._network.encode(spellings, self._real[steps])

    def _needed(self, window: _Window) -> Outputs:
        return {layer: window.outputs[layer] for layer in self._stack_layers}
