"""A model's graphs on one device, with a method that runs each stage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Ids
from koelmo.model.config import DIRECTIONS, Direction, NetworkConfig, Precision
from koelmo.model.errors import ModelError
from koelmo.model.folder import (
    ENCODER_GRAPH,
    JOINT_GRAPH,
    WEIGHTS,
    ModelFolder,
    layer_graph,
)
from koelmo.model.runtime.device import Device
from koelmo.model.runtime.device_array import Value
from koelmo.model.runtime.device_memory import BatchLimits
from koelmo.model.runtime.operations import (
    GATHER_GRAPH,
    POOLING_GRAPH,
    DeviceOperations,
    HostOperations,
    Operations,
)
from koelmo.model.runtime.session import Session
from koelmo.model.runtime.token_cache import PADDING_ROW, TokenCache, TokenTable
from koelmo.model.runtime.token_encoder import TokenEncoder
from koelmo.model.text.terms import Terms

BATCH_TOKENS: dict[Device, int] = {"cpu": 1024, "cuda": 32_768}  # at most, padding included
CACHED_TOKENS: dict[Device, int] = {"cpu": 32_768, "cuda": 65_536}
_MIN_HIDDEN_FOR_INTRA_OP_THREADS = 1024
# The joint layer's cost grows with the square of a run's length, so it runs in tiles of this one.
_JOINT_TILE_STEPS = 256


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

        self.encoder = TokenEncoder(session(ENCODER_GRAPH), self.tokenizer)
        self.joint_margin = 0  # how many tokens of context the joint layer needs on each side
        if isinstance(config, NetworkConfig):
            # The term `reach` tokens to the left can be a bigram, which begins one token earlier.
            self.joint_margin = config.reach + 1
            self._joint = session(JOINT_GRAPH)
            self._topic_terms = Terms(arrays["joint.gist_table.keys"], config.pieces)
            bigrams = arrays.get("joint.senses.bigrams", np.zeros(0, np.int64))
            keys = np.append(np.arange(config.pieces), bigrams)
            self._prototype_terms = Terms(keys, config.pieces)
        self._stacks = {
            direction: [
                session(layer_graph(direction, layer + 1, precision))
                for layer in range(config.depth)
            ]
            for direction in DIRECTIONS
        }
        self.operations: Operations = HostOperations()
        if Session.uses_io_binding(device):
            graphs = (path.read_bytes() for path in (GATHER_GRAPH, POOLING_GRAPH))
            self.operations = DeviceOperations(*(Session(g, weights, device, 1) for g in graphs))
        self._cache = TokenCache(self.encoder, self.operations, CACHED_TOKENS[device])

    def encode(self, texts: Iterable[Sequence[str]], real: NDArray[np.bool_]) -> Encoded:
        """`texts` holds each text's spellings. `real` is (time, batch), and false for padding."""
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
            state = self.operations.zeros(count, len(lengths), dim)
        return session.run(x=x, crossed_space=crossed_space, lengths=lengths, state=state)

    def run_joint_layer(
        self, layer: int, encoded: Encoded, states: dict[Direction, Value], wanted: range
    ) -> dict[Direction, Value]:
        """From the stacks' top states, the joint layer's halves for the `wanted` time steps.

        `layer` is the config's `top_layer` or its `layer_before_prototypes`.
        """
        assert isinstance(self.config, NetworkConfig)
        reach, table, rows = self.config.reach, encoded.table, encoded.rows
        piece_ids = table.piece_ids[rows]
        prototype_ids = self._prototype_terms.rows(piece_ids)
        inputs = {
            "forward": states["forward"],
            "backward": states["backward"],
            "skip": self.operations.gather(table.outputs["skip"], rows),
            "mask": (rows != PADDING_ROW)[..., None].astype(np.float32),
            "piece_ids": piece_ids,
            "terms": self._topic_terms.rows(piece_ids),
            "prototype_ids": prototype_ids * (layer == self.config.top_layer),  # term 0 has none
        }

        def tile(start: int) -> list[Value]:
            """The graph reads only `reach` steps to each side, so the result is exact."""
            first, stop = max(start - reach, 0), min(start + _JOINT_TILE_STEPS, wanted.stop)
            halves = self._joint.run(**{k: x[first : stop + reach] for k, x in inputs.items()})
            return [half[start - first : stop - first] for half in halves]

        tiles = zip(*map(tile, wanted[::_JOINT_TILE_STEPS]), strict=True)
        return dict(zip(DIRECTIONS, map(self.operations.concatenate, tiles), strict=True))
