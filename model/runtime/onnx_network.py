"""Runs the network on one batch of tokenised texts, and only the stages that are asked for."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Halves, Ids
from koelmo.model.config import DIRECTIONS, Direction, NetworkConfig, Pooling, Precision
from koelmo.model.errors import ModelError
from koelmo.model.folder import (
    ENCODER_GRAPH,
    JOINT_GRAPH,
    POOLING_GRAPH,
    WEIGHTS,
    ModelFolder,
    layer_graph,
)
from koelmo.model.runtime.device import Device
from koelmo.model.runtime.session import Session, Value, on_host
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.runtime.token_cache import TokenCache
from koelmo.model.text.terms import term_rows
from koelmo.model.text.tokenizer import UNKNOWN_ID, Tokens

BATCH_TOKENS: dict[Device, int] = {"cpu": 1024, "cuda": 32_768}  # padding included
_JOINT_STEPS = 256  # tokens per run of the joint layer, whose cost grows with the square of this
_SPELLINGS_PER_ENCODER_RUN = 128
_MIN_HIDDEN_FOR_INTRA_OP_THREADS = 1024
_CACHED_TOKENS = 32_768


class OnnxNetwork:
    def __init__(
        self, folder: ModelFolder, device: Device, threads: int, precision: Precision
    ) -> None:
        self.config = config = folder.manifest.network
        self.device = device
        self.batch_tokens = BATCH_TOKENS[device]
        self.tokenizer = folder.tokenizer()
        # With small matrices, one batch per thread is faster than several threads per batch.
        intra_op_threads = threads if config.hidden >= _MIN_HIDDEN_FOR_INTRA_OP_THREADS else 1
        self.parallel_batches = threads // intra_op_threads
        weights = folder.read(WEIGHTS)
        arrays = safetensors.numpy.load(weights)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ModelError(f"{folder.path} is damaged: a weight is NaN or infinite")
        if not folder.has(layer_graph("forward", 1, precision)):
            raise ModelError(f"{folder.path} has no {precision} form: only koelmo's own LSTMs do")

        def session(name: str) -> Session:
            return Session(folder.read(name), weights, device, intra_op_threads)

        self._encoder = session(ENCODER_GRAPH)
        if config.top_layer > config.depth:
            self._joint = session(JOINT_GRAPH)
            self._term_keys = arrays["joint.gist_table.keys"]
        self._stacks = {
            direction: [
                session(layer_graph(direction, layer + 1, precision))
                for layer in range(config.depth)
            ]
            for direction in DIRECTIONS
        }
        self.pools_on_device = Session.uses_io_binding(device)  # on the host, numpy does as well
        if self.pools_on_device:
            self._pooling = session(POOLING_GRAPH)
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
        """Each layer's halves, (time, batch, width). Values past a text's end mean nothing.

        No text may be empty.

        With `pooling`, which needs `pools_on_device`, each text comes back as a single step.
        With two `threads`, the directions run side by side.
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

        def run_stack(direction: Direction) -> list[Value]:
            stack = [tokens]
            for session in self._stacks[direction][: max(layers)]:
                stack.append(
                    self._run_recurrent_layer(
                        session, direction, stack[-1], crossed[direction], lengths
                    )
                )
            return stack

        needed = DIRECTIONS if joint else directions
        states = dict(
            zip(
                needed,
                map_in_threads(run_stack, needed, threads if max(layers) else 1),
                strict=True,
            )
        )
        if joint:
            piece_ids = np.array([*map(self.tokenizer.piece_id, row_of), UNKNOWN_ID], np.int64)
            top = self._run_joint_layer(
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

        return [{d: fetched(d, states[d][layer]) for d in directions} for layer in layers]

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
        for start in range(0, len(spellings), _SPELLINGS_PER_ENCODER_RUN):
            part = [spellings[row] for row in by_length[start : start + _SPELLINGS_PER_ENCODER_RUN]]
            piece_ids = np.array([self.tokenizer.piece_id(s) for s in part], np.int64)
            outputs = self._encoder.run(symbols=self.tokenizer.spell(part), piece_ids=piece_ids)
            parts.append(np.concatenate([on_host(output) for output in outputs], axis=1))
        return np.concatenate(parts)[np.argsort(by_length)]

    def _run_recurrent_layer(
        self,
        session: Session,
        direction: Direction,
        x: Value,
        spaces: Floats,
        lengths: NDArray[np.int32],
    ) -> Value:
        count, _, dim = session.input_shapes["state"]
        state = np.zeros((count, len(lengths), dim), np.float32)
        if len(spaces) <= self.batch_tokens:
            return session.run(x=x, crossed_space=spaces, lengths=lengths, state=state)[0]

        # A text this long is alone in its batch. Carrying the state over keeps the result exact.
        y = np.empty_like(x)
        starts = range(0, len(x), self.batch_tokens)
        for start in starts if direction == "forward" else reversed(starts):
            part = slice(start, start + self.batch_tokens)
            steps = np.array([len(x[part])], np.int32)
            result, state = session.run(
                x=x[part], crossed_space=spaces[part], lengths=steps, state=state
            )
            y[part] = on_host(result)
        return y

    def _run_joint_layer(self, piece_ids: Ids, **inputs: Value) -> list[Value]:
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
