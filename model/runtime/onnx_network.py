"""Runs the network on one batch of tokenised texts, and only the stages that are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Encoded:
    """The token encoder's output for a batch. Each distinct spelling is encoded once."""

    spellings: list[str]
    vectors: Floats  # (spellings + 1, width): the last row is zeros, for padding
    # (spellings + 1, ...): each spelling's word vector, SIF weight and identity vector. They go to
    # the joint layer by a skip connection, past the stacks.
    skip: Floats
    rows: Ids  # (time, batch): each token's row in `vectors` and `skip`, or -1 for padding

    def layer_0(self) -> Floats:
        return self.vectors[self.rows]


class OnnxNetwork:
    def __init__(
        self, folder: ModelFolder, device: Device, threads: int, precision: Precision
    ) -> None:
        self.manifest = folder.manifest
        self.config = config = folder.manifest.network
        self.device, self.threads = device, threads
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
        self.joint_margin = 0  # how many tokens of context the joint layer needs on each side
        if isinstance(config, NetworkConfig):
            # The term `reach` tokens to the left can be a bigram, which begins one token earlier.
            self.joint_margin = config.reach + 1
            self._joint = session(JOINT_GRAPH)
            self._term_keys = arrays["joint.gist_table.keys"]  # the CCA table's stored name
        self._stacks = {
            direction: [
                session(layer_graph(direction, layer + 1, precision))
                for layer in range(config.depth)
            ]
            for direction in DIRECTIONS
        }
        # Pooling on a GPU saves copying every token's vector back. On the CPU, numpy pools instead.
        self.pools_on_device = Session.uses_io_binding(device)
        if self.pools_on_device:
            self._pooling = session(POOLING_GRAPH)
        self._cache = TokenCache(self._run_encoder(["."]).shape[1], _CACHED_TOKENS)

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

        No text may be empty. A text longer than `batch_tokens` should go through `LongText`.

        With `pooling`, which needs `pools_on_device`, each text comes back as a single step.
        With two `threads`, the directions run side by side.
        """
        encoded = self.encode([text.spellings for text in texts])
        tokens, real = encoded.layer_0(), encoded.rows >= 0
        lengths = real.sum(0, dtype=np.int32)
        crossed_spaces = _crossed_spaces(texts, real)

        depth = min(max(layers), self.config.depth)
        has_joint = max(layers) > depth

        def run_stack(direction: Direction) -> list[Value]:
            stack = [tokens]
            for layer in range(1, depth + 1):
                y, _ = self.run_recurrent_layer(
                    direction, layer, stack[-1], crossed_spaces[direction], lengths
                )
                stack.append(y)
            return stack

        needed = DIRECTIONS if has_joint else directions
        stacks = map_in_threads(run_stack, needed, threads if depth else 1)
        states = dict(zip(needed, stacks, strict=True))
        if has_joint:
            tops = {direction: stack[-1] for direction, stack in states.items()}
            for direction, half in self.run_joint_layer(encoded, tops, range(len(real))).items():
                states[direction].append(half)

        def fetched(direction: Direction, y: Value) -> Floats:
            return on_host(self._pool(y, direction, pooling, real) if pooling else y)

        return [{d: fetched(d, states[d][layer]) for d in directions} for layer in layers]

    def encode(self, texts: Sequence[Sequence[str]]) -> Encoded:
        """`texts` holds each text's spellings."""
        lengths = np.array(list(map(len, texts)))
        real = np.arange(lengths.max())[:, None] < lengths
        spellings = list(chain.from_iterable(texts))
        row_of = {spelling: row for row, spelling in enumerate(dict.fromkeys(spellings))}
        rows = np.full(real.shape, -1)
        rows.T[real.T] = list(map(row_of.__getitem__, spellings))  # transposed: text after text
        distinct, width = list(row_of), self.config.width
        outputs = self._cache.vectors(distinct, self._run_encoder)
        return Encoded(distinct, outputs[:, :width], outputs[:, width:], rows)

    def run_recurrent_layer(
        self,
        direction: Direction,
        layer: int,
        x: Value,
        crossed_space: Floats,
        lengths: NDArray[np.int32],
        state: Floats | None = None,
    ) -> list[Value]:
        """Returns the layer's output and its final state. With no `state`, the texts start here.

        Only layer 1 reads `crossed_space`. The other layers' graphs have no such input.
        """
        session = self._stacks[direction][layer - 1]
        if state is None:
            count, _, dim = session.input_shapes["state"]
            state = np.zeros((count, len(lengths), dim), np.float32)
        return session.run(x=x, crossed_space=crossed_space, lengths=lengths, state=state)

    def run_joint_layer(
        self, encoded: Encoded, states: dict[Direction, Value], wanted: range
    ) -> dict[Direction, Value]:
        """From the stacks' top states, the joint layer's halves for the `wanted` time steps."""
        assert isinstance(self.config, NetworkConfig)
        rows, reach = encoded.rows, self.config.reach
        piece_ids = np.array([*map(self.tokenizer.piece_id, encoded.spellings), UNKNOWN_ID])
        inputs = {
            "forward": states["forward"],
            "backward": states["backward"],
            "skip": encoded.skip[rows],
            "mask": (rows >= 0)[..., None].astype(np.float32),
            "terms": term_rows(self._term_keys, piece_ids[rows], self.config.pieces),
        }
        wants_every_step, fits_one_run = len(wanted) == len(rows), len(rows) <= _JOINT_STEPS
        if wants_every_step and fits_one_run:
            return dict(zip(DIRECTIONS, self._joint.run(**inputs), strict=True))

        # The bigrams are already looked up, so the graph reads only `reach` steps to each side, and
        # parts that overlap by that much give exact results.
        inputs = {name: on_host(value) for name, value in inputs.items()}
        halves = {direction: np.empty_like(inputs[direction]) for direction in DIRECTIONS}
        for start in wanted[::_JOINT_STEPS]:
            first, stop = max(start - reach, 0), start + _JOINT_STEPS
            part = self._joint.run(**{name: x[first : stop + reach] for name, x in inputs.items()})
            for half, result in zip(halves.values(), part, strict=True):
                half[start:stop] = on_host(result)[start - first : stop - first]
        return {direction: half[wanted.start : wanted.stop] for direction, half in halves.items()}

    def _pool(
        self, y: Value, direction: Direction, pooling: Pooling, real: NDArray[np.bool_]
    ) -> Value:
        if pooling == "last":
            # The mean of one step: the last that the stack read, which going backward is step 0.
            lengths = real.sum(0)
            last_read = lengths - 1 if direction == "forward" else np.zeros_like(lengths)
            real = np.arange(len(real))[:, None] == last_read
        mean, largest = self._pooling.run(
            y=y, shares=(real / real.sum(0)).astype(np.float32)[..., None]
        )
        return largest if pooling == "max" else mean

    def _run_encoder(self, spellings: Sequence[str]) -> Floats:
        """One row per spelling: its layer 0 vector, then its `skip` values."""
        by_length = sorted(range(len(spellings)), key=lambda row: len(spellings[row]))
        parts = []
        for start in range(0, len(spellings), _SPELLINGS_PER_ENCODER_RUN):
            part = [spellings[row] for row in by_length[start : start + _SPELLINGS_PER_ENCODER_RUN]]
            piece_ids = np.array([self.tokenizer.piece_id(s) for s in part], np.int64)
            outputs = self._encoder.run(symbols=self.tokenizer.spell(part), piece_ids=piece_ids)
            parts.append(np.concatenate([on_host(output) for output in outputs], axis=1))
        return np.concatenate(parts)[np.argsort(by_length)]


def _crossed_spaces(texts: Sequence[Tokens], real: NDArray[np.bool_]) -> dict[Direction, Floats]:
    """(time, batch, 1) per stack: 1 where it passes a space on its way to the token.

    `real` is (time, batch), and false for padding.
    """
    space_before = np.zeros((len(real) + 1, len(texts), 1), np.float32)  # one step past the end
    by_text = space_before[:-1, :, 0].T  # a (batch, time) view, which a mask fills text after text
    by_text[real.T] = list(chain.from_iterable(text.starts_word for text in texts))
    space_before[0] = 0  # a text's first token starts a word, but follows no space
    # The backward stack arrives from the right, so it passes the space before the next token.
    return {"forward": space_before[:-1], "backward": space_before[1:]}
