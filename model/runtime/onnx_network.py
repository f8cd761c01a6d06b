"""Runs the network on one batch of tokenised texts, and only the stages that are asked for."""

from collections.abc import Sequence
from contextlib import suppress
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
from koelmo.model.runtime.device_array import Value, on_host
from koelmo.model.runtime.device_memory import BatchLimits, DeviceMemoryError, free_device_bytes
from koelmo.model.runtime.operations import (
    GATHER_GRAPH,
    DeviceOperations,
    HostOperations,
    Operations,
)
from koelmo.model.runtime.pooling import Pooler
from koelmo.model.runtime.session import Session, shrinking_arenas
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.runtime.tiles import Tiles
from koelmo.model.runtime.token_cache import PADDING_ROW, TokenCache, TokenTable
from koelmo.model.runtime.token_encoder import TokenEncoder
from koelmo.model.text.terms import term_rows
from koelmo.model.text.tokenizer import Tokens

BATCH_TOKENS: dict[Device, int] = {"cpu": 1024, "cuda": 32_768}  # at most, padding included
_CACHED_TOKENS: dict[Device, int] = {"cpu": 32_768, "cuda": 65_536}
_MIN_HIDDEN_FOR_INTRA_OP_THREADS = 1024
_WARM_UP = "시작 start"


@dataclass(frozen=True)
class Encoded:
    """Where the token encoder's output for a batch is."""

    table: TokenTable
    rows: Ids  # (time, batch): each token's row in the table, or `PADDING_ROW`


class OnnxNetwork:
    def __init__(
        self, folder: ModelFolder, device: Device, threads: int, precision: Precision
    ) -> None:
        self.manifest = folder.manifest
        self.config = config = folder.manifest.network
        self.device, self.threads = device, threads
        self.tokenizer = folder.tokenizer()
        # With small matrices, one batch per thread is faster than several threads per batch.
        intra_op_threads = threads if config.hidden >= _MIN_HIDDEN_FOR_INTRA_OP_THREADS else 1
        self.limits = BatchLimits(BATCH_TOKENS[device], threads // intra_op_threads)
        weights = folder.read(WEIGHTS)
        arrays = safetensors.numpy.load(weights)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ModelError(f"{folder.path} is damaged: a weight is NaN or infinite")
        if not folder.has(layer_graph("forward", 1, precision)):
            raise ModelError(f"{folder.path} has no {precision} form: only koelmo's own LSTMs do")

        def session(name: str) -> Session:
            return Session(folder.read(name), weights, device, intra_op_threads)

        self._encoder = TokenEncoder(session(ENCODER_GRAPH), self.tokenizer)
        self.joint_margin = 0  # how many tokens of context the joint layer needs on each side
        if isinstance(config, NetworkConfig):
            # The term `reach` tokens to the left can be a bigram, which begins one token earlier.
            self.joint_margin = config.reach + 1
            self._joint = session(JOINT_GRAPH)
            self._term_keys = arrays["joint.gist_table.keys"]  # the topic table's stored name
        self._stacks = {
            direction: [
                session(layer_graph(direction, layer + 1, precision))
                for layer in range(config.depth)
            ]
            for direction in DIRECTIONS
        }
        self.operations: Operations = HostOperations()
        if Session.uses_io_binding(device):
            gather = Session(GATHER_GRAPH.read_bytes(), weights, device, 1)
            self.operations = DeviceOperations(gather, session(POOLING_GRAPH))
        self._cache = TokenCache(self._encoder, self.operations, _CACHED_TOKENS[device])

        if not all(np.isfinite(half).all() for half in self._warm_up().values()):
            raise ModelError(f"{folder.path} gives NaN: its weights are damaged")
        if device == "cuda":  # only now has CUDA taken the memory that it needs for itself
            self.limits = BatchLimits.fitted(BATCH_TOKENS[device], config, free_device_bytes())

    def run(
        self,
        texts: Sequence[Tokens],
        layers: Sequence[int],
        directions: Sequence[Direction],
        poolings: Sequence[Pooling] = (),
        threads: int = 1,
    ) -> list[Halves]:
        """Each layer's halves, (time, batch, width). Values past a text's end mean nothing.

        No text may be empty. A text longer than `limits.tokens` should go through `LongText`.

        With `poolings`, the halves are (poolings, batch, width).
        With two `threads`, the directions run side by side.
        """
        depth = min(top := max(layers), self.config.depth)
        has_joint = top > depth
        needed = DIRECTIONS if has_joint else directions

        def run_stack(direction: Direction) -> list[Value]:
            stack = [tokens]
            for layer in range(1, depth + 1):
                y, _ = self.run_recurrent_layer(
                    direction, layer, stack[-1], crossed_spaces[direction], lengths
                )
                stack.append(y)
            return stack

        def fetched(direction: Direction, y: Value) -> Floats:
            if poolings:
                return Pooler(self.operations, direction, poolings).add(y, real).result()
            return on_host(y)

        with self.limits.slot:
            encoded = self.encode([text.spellings for text in texts])
            tokens, real = self.layer_0(encoded), encoded.rows != PADDING_ROW
            lengths = real.sum(0, dtype=np.int32)
            crossed_spaces = _crossed_spaces(texts, real)
            stacks = map_in_threads(run_stack, needed, threads if depth else 1)
            outputs = {
                layer: dict(zip(needed, halves, strict=True))
                for layer, halves in enumerate(zip(*stacks, strict=True))
            }
            if has_joint:
                outputs[top] = self.run_joint_layer(top, encoded, outputs[depth], range(len(real)))
            return [{d: fetched(d, outputs[layer][d]) for d in directions} for layer in layers]

    def encode(self, texts: Sequence[Sequence[str]]) -> Encoded:
        """`texts` holds each text's spellings."""
        lengths = np.array(list(map(len, texts)))
        real = np.arange(lengths.max())[:, None] < lengths
        rows = np.full(real.shape, PADDING_ROW, np.int64)
        # Transposed, the mask fills text after text.
        table, rows.T[real.T] = self._cache.look_up(
            list(chain.from_iterable(texts)), self.limits.tokens
        )
        return Encoded(table, rows)

    def layer_0(self, encoded: Encoded) -> Value:
        return self.operations.gather(encoded.table.outputs["token"], encoded.rows)

    def run_recurrent_layer(
        self,
        direction: Direction,
        layer: int,
        x: Value,
        crossed_space: Floats,
        lengths: NDArray[np.int32],
        state: Value | None = None,
    ) -> list[Value]:
        """Returns the layer's output and its final state. With no `state`, the texts start here.

        Only layer 1 reads `crossed_space`. The other layers' graphs have no such input.
        """
        session = self._stacks[direction][layer - 1]
        if state is None:
            count, _, dim = session.input_shapes["state"]
            state = self.operations.constant_zeros(count, len(lengths), dim)
        return session.run(x=x, crossed_space=crossed_space, lengths=lengths, state=state)

    def run_joint_layer(
        self, layer: int, encoded: Encoded, states: dict[Direction, Value], wanted: range
    ) -> dict[Direction, Value]:
        """From the stacks' top states, the joint layer's halves for the `wanted` time steps.

        `layer` is the config's `top_layer` or its `layer_before_prototypes`.
        """
        assert isinstance(self.config, NetworkConfig)
        table, rows = encoded.table, encoded.rows
        with_prototypes = layer == self.config.top_layer
        # Bigrams are looked up before tiling, so the graph reads only `reach` steps to each side.
        terms = term_rows(self._term_keys, table.piece_ids[rows], self.config.pieces)

        def run(states: dict[Direction, Value], rows: Ids, terms: Ids) -> dict[Direction, Value]:
            halves = self._joint.run(
                forward=states["forward"],
                backward=states["backward"],
                skip=self.operations.gather(table.outputs["skip"], rows),
                mask=(rows != PADDING_ROW)[..., None].astype(np.float32),
                piece_ids=table.piece_ids[rows],
                terms=terms,
                prototype_ids=table.piece_ids[rows] * with_prototypes,  # piece 0 has none
            )
            return dict(zip(DIRECTIONS, halves, strict=True))

        tiles = Tiles(len(rows), rows.shape[1], self.config.reach)
        if tiles.count == 1 and len(wanted) == len(rows):
            return run(states, rows, terms)
        cells, results = tiles.sources(), tiles.results(wanted)
        tiled = run(
            {d: self._at(state, np.maximum(cells, 0)) for d, state in states.items()},
            np.append(rows, PADDING_ROW)[cells],  # cell -1 is padding
            np.append(terms, 0)[cells],
        )
        return {direction: self._at(half, results) for direction, half in tiled.items()}

    def release_memory(self) -> None:
        """Gives back the device memory that no batch is using, by a tiny run of every graph."""
        with shrinking_arenas():
            with suppress(DeviceMemoryError):
                list(self._encoder.runs(["."], self.limits.tokens))
            with suppress(DeviceMemoryError):
                self._warm_up()

    def _warm_up(self) -> Halves:
        text = self.tokenizer.split(_WARM_UP)
        return self.run([text], [self.config.top_layer], DIRECTIONS, ["mean"])[0]

    def _at(self, y: Value, cells: Ids) -> Value:
        """The vectors of (time, batch, width) at those cells of the flattened (time, batch)."""
        return self.operations.gather(y.reshape(-1, y.shape[-1]), cells)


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
