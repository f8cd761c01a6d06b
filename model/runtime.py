"""Runs the network on one batch of tokenised texts, and only the stages that are asked for."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from koelmo.model.config import DIRECTIONS, Direction, NetworkConfig, Pooling, Precision
from koelmo.model.cpus import mapped
from koelmo.model.device import Device
from koelmo.model.errors import ModelError
from koelmo.model.folder import (
    ENCODER_GRAPH,
    JOINT_GRAPH,
    POOLING_GRAPH,
    WEIGHTS,
    ModelFolder,
    layer_graph,
)
from koelmo.model.stage import Floats, Stage, Value, on_host
from koelmo.model.terms import Ids, term_rows
from koelmo.model.token_cache import TokenCache
from koelmo.model.tokenizer import UNKNOWN_ID, Tokens

Halves = dict[Direction, Floats]  # each (time, batch, width)

BATCH_TOKENS: dict[Device, int] = {"cpu": 1024, "cuda": 32_768}  # padding included
_JOINT_STEPS = 256  # its cost grows with the square of this
_ENCODER_ROWS = 128
_HIDDEN_WORTH_THREADS = 1024
_CACHED_TOKENS = 32_768


class Runtime:
    def __init__(
        self, folder: ModelFolder, device: Device, threads: int, precision: Precision
    ) -> None:
        self.config = config = folder.manifest.network
        self.device = device
        self.batch_tokens = BATCH_TOKENS[device]
        self.tokenizer = folder.tokenizer()
        # Whole batches side by side use the cores better than threads inside a small product.
        inner_threads = threads if config.hidden >= _HIDDEN_WORTH_THREADS else 1
        self.batches_at_once = threads // inner_threads
        weights = folder.read(WEIGHTS)
        arrays = safetensors.numpy.load(weights)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ModelError(f"{folder.path} is damaged: a weight is NaN or infinite")
        if not folder.has(layer_graph("forward", 1, precision)):
            raise ModelError(f"{folder.path} has no {precision} form: only koelmo's own LSTMs do")

        def stage(name: str) -> Stage:
            return Stage(folder.read(name), weights, device, inner_threads)

        self._encoder = stage(ENCODER_GRAPH)
        if config.top_layer > config.depth:
            self._joint = stage(JOINT_GRAPH)
            self._term_keys = arrays["joint.gist_table.keys"]
        self._stacks = {
            direction: [
                stage(layer_graph(direction, layer + 1, precision)) for layer in range(config.depth)
            ]
            for direction in DIRECTIONS
        }
        self.pools = Stage.binds(device)  # on the host, numpy does as well
        if self.pools:
            self._pooling = stage(POOLING_GRAPH)
        self._cache = TokenCache(self._encode(["."]).shape[1], _CACHED_TOKENS)

        warm_up = self.run([self.tokenizer.split("시작 start")], [config.top_layer], DIRECTIONS)
        if not all(np.isfinite(half).all() for half in warm_up[0].values()):
            raise ModelError(f"{folder.path} gives NaN: its weights are damaged")

    def run(
        self,
        texts: Sequence[Tokens],
        layers: Sequence[int],
        directions: Sequence[Direction],
        pooling: Pooling | None = None,
        threads: int = 1,
    ) -> list[Halves]:
        """No text may be empty. What lies past a text's end in the result means nothing.

        With `pooling`, which needs `pools`, each text comes back as a single step. With two
        `threads`, the directions run side by side.
        """
        config = self.config
        lengths = np.array([len(text.spellings) for text in texts], np.int32)
        real = np.arange(lengths.max())[:, None] < lengths
        spellings = list(chain.from_iterable(text.spellings for text in texts))
        row_of = {spelling: row for row, spelling in enumerate(dict.fromkeys(spellings))}
        rows = np.full(real.shape, -1)
        rows.T[real.T] = list(map(row_of.__getitem__, spellings))
        distinct = self._cache.vectors(list(row_of), self._encode)
        tokens = distinct[rows, : config.width]

        spaces = np.zeros((len(real) + 1, len(texts), 1), np.float32)  # before each token
        spaces[:-1, :, 0].T[real.T] = list(chain.from_iterable(text.starts_word for text in texts))
        spaces[0] = 0
        crossed = {"forward": spaces[:-1], "backward": spaces[1:]}

        joint = max(layers) > config.depth

        def read(direction: Direction) -> list[Value]:
            stack = [tokens]
            for stage in self._stacks[direction][: max(layers)]:
                stack.append(self._recur(stage, direction, stack[-1], crossed[direction], lengths))
            return stack

        ways = DIRECTIONS if joint else directions
        states = dict(zip(ways, mapped(read, ways, threads if max(layers) else 1), strict=True))
        if joint:
            piece_ids = np.array([*map(self.tokenizer.piece_id, row_of), UNKNOWN_ID], np.int64)
            top = self._join(
                piece_ids[rows],
                forward=states["forward"][-1],
                backward=states["backward"][-1],
                skip=distinct[rows, config.width :],
                mask=real[..., None].astype(np.float32),
            )
            for direction, half in zip(DIRECTIONS, top, strict=True):
                states[direction].append(half)

        def fetched(direction: Direction, y: Value) -> Floats:
            return on_host(self._pool(y, direction, pooling, real) if pooling else y)

        return [{way: fetched(way, states[way][layer]) for way in directions} for layer in layers]

    def _pool(
        self, y: Value, direction: Direction, pooling: Pooling, real: NDArray[np.bool_]
    ) -> Value:
        if pooling == "last":
            real = np.arange(len(real))[:, None] == (real.sum(0) - 1) * (direction == "forward")
        mean, largest = self._pooling.run(
            y=y, shares=(real / real.sum(0)).astype(np.float32)[..., None]
        )
        return largest if pooling == "max" else mean

    def _encode(self, spellings: Sequence[str]) -> Floats:
        by_length = sorted(range(len(spellings)), key=lambda row: len(spellings[row]))
        parts = []
        for start in range(0, len(spellings), _ENCODER_ROWS):
            part = [spellings[row] for row in by_length[start : start + _ENCODER_ROWS]]
            piece_ids = np.array([self.tokenizer.piece_id(s) for s in part], np.int64)
            outputs = self._encoder.run(symbols=self.tokenizer.spell(part), piece_ids=piece_ids)
            parts.append(np.concatenate([on_host(output) for output in outputs], axis=1))
        return np.concatenate(parts)[np.argsort(by_length)]

    def _recur(
        self,
        stage: Stage,
        direction: Direction,
        x: Value,
        spaces: Floats,
        lengths: NDArray[np.int32],
    ) -> Value:
        count, _, dim = stage.input_shapes["state"]
        state = np.zeros((count, len(lengths), dim), np.float32)
        if len(spaces) <= self.batch_tokens:
            return stage.run(x=x, crossed_space=spaces, lengths=lengths, state=state)[0]

        # A text this long is alone in its batch. Carrying the state over keeps the result exact.
        y = np.empty_like(x)
        starts = range(0, len(x), self.batch_tokens)
        for start in starts if direction == "forward" else reversed(starts):
            part = slice(start, start + self.batch_tokens)
            steps = np.array([len(x[part])], np.int32)
            result, state = stage.run(
                x=x[part], crossed_space=spaces[part], lengths=steps, state=state
            )
            y[part] = on_host(result)
        return y

    def _join(self, piece_ids: Ids, **inputs: Value) -> list[Value]:
        assert isinstance(self.config, NetworkConfig)
        inputs["terms"] = term_rows(self._term_keys, piece_ids, self.config.pieces)
        steps, reach = len(inputs["mask"]), self.config.reach
        if steps <= _JOINT_STEPS:
            return self._joint.run(**inputs)

        # The layer sees only `reach` tokens to each side, so parts that overlap by that are exact.
        inputs = {name: on_host(value) for name, value in inputs.items()}
        halves = [np.empty_like(inputs[direction]) for direction in DIRECTIONS]
        for start in range(0, steps, _JOINT_STEPS):
            first, stop = max(start - reach, 0), start + _JOINT_STEPS
            part = self._joint.run(**{name: x[first : stop + reach] for name, x in inputs.items()})
            for half, result in zip(halves, part, strict=True):
                half[start:stop] = on_host(result)[start - first : stop - first]
        return halves
