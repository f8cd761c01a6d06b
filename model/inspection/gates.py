"""An LSTM's gates along a text. onnxruntime's fused cell hides them, so numpy runs it again."""

import numpy as np
import safetensors.numpy

from koelmo.model.arrays import Floats
from koelmo.model.config import DIRECTIONS, Direction, NetworkConfig
from koelmo.model.embedder import Embedder
from koelmo.model.errors import ModelError
from koelmo.model.folder import WEIGHTS, ModelFolder
from koelmo.model.inspection.states import layer_states, tokenizer_of

GATES = ("forget", "input", "output")


class Gates:
    def __init__(self, folder: ModelFolder, embedder: Embedder) -> None:
        config = folder.manifest.network
        if not isinstance(config, NetworkConfig) or config.cell != "lstm":
            raise ModelError(
                f"{folder.manifest.id} has no gates to show: only koelmo's own LSTMs do"
            )
        self._embedder = embedder
        stored = safetensors.numpy.load(folder.read(WEIGHTS))
        self._weights = {k: v.astype(np.float32) for k, v in stored.items() if "_stack." in k}

    def along(self, text: str, layer: int) -> dict[Direction, Floats]:
        """Each direction's (gates, tokens, cells) in the text's order. `layer` counts from 1."""
        tokens = tokenizer_of(self._embedder).split(text)
        inputs = layer_states(self._embedder, tokens, layer - 1)
        spaces = np.array([0, *tokens.starts_word[1:], 0], np.float32)[:, None]
        gates = {}
        for direction, crossed, order in zip(
            DIRECTIONS, (spaces[:-1], spaces[1:]), (1, -1), strict=True
        ):
            x = (
                inputs[direction]
                + (layer == 1) * crossed * self._weights[f"{direction}_stack.space"]
            )
            gates[direction] = self._run(f"{direction}_stack.layers.{layer - 1}.cell", x[::order])[
                :, ::order
            ]
        return gates

    def _run(self, cell: str, x: Floats) -> Floats:
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        from_input, from_state, *biases = (self._weights[f"{cell}.{name}_l0"] for name in names)
        state = memory = np.zeros(from_state.shape[1], np.float32)
        steps = []
        for projected_input in x @ from_input.T + sum(biases):
            i, f, candidate, o = np.split(projected_input + from_state @ state, 4)
            f, i, o = gates = 0.5 + 0.5 * np.tanh(np.array([f, i, o]) / 2)  # the sigmoid
            memory = f * memory + i * np.tanh(candidate)
            state = o * np.tanh(memory)
            steps.append(gates)
        return np.stack(steps, axis=1)
