"""The tagger's fitted network, run in numpy so that predicting needs no torch.

`network.py` defines the same network in torch, for fitting.
"""

from dataclasses import dataclass

import numpy as np

from koelmo.downstream.tagging.character_steps import BUCKETS, CharacterFeatures
from koelmo.model.arrays import Floats

TOKEN_WIDTH, CLUE_WIDTH, HIDDEN_WIDTH = 128, 32, 256
DILATIONS = (1, 2, 4)  # of the convolutions over tokens, which together reach 7 to each side

# Abramowitz and Stegun's formula 7.1.26, whose error is below 1.5e-7. numpy has no erf.
_ERF_SCALE = 0.3275911
_ERF_POLYNOMIAL = np.array(
    [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0], np.float32
)


def weight_shapes(features: int, tags: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {
        "read.weight": (TOKEN_WIDTH, features),
        "read.bias": (TOKEN_WIDTH,),
        "join.weight": (HIDDEN_WIDTH, 3 * TOKEN_WIDTH),
        "join.bias": (HIDDEN_WIDTH,),
        "clues.weight": (BUCKETS, CLUE_WIDTH),
        "from_clues.weight": (HIDDEN_WIDTH, CLUE_WIDTH),
        "output.weight": (tags, HIDDEN_WIDTH),
        "output.bias": (tags,),
    }
    return shapes | {name: array.shape for name, array in idle_convolutions().items()}


def idle_convolutions() -> dict[str, Floats]:
    """Zeros, which leave every token as it is. They upgrade a tagger of format version 1."""
    shapes = {"weight": (TOKEN_WIDTH, 3 * TOKEN_WIDTH), "bias": (TOKEN_WIDTH,)}
    return {
        f"convolutions.{n}.{name}": np.zeros(shape, np.float32)
        for n in range(len(DILATIONS))
        for name, shape in shapes.items()
    }


@dataclass(frozen=True)
class TagHead:
    weights: dict[str, Floats]

    def log_probabilities(self, text: CharacterFeatures) -> Floats:
        """(steps, tags)."""
        tokens = _gelu(self._linear("read", text.vectors.astype(np.float32)))
        for n, dilation in enumerate(DILATIONS):
            wide = np.zeros((len(tokens), 3, TOKEN_WIDTH), np.float32)
            wide[dilation:, 0], wide[:-dilation, 2] = tokens[:-dilation], tokens[dilation:]
            wide[:, 1] = tokens
            tokens += _gelu(self._linear(f"convolutions.{n}", wide.reshape(-1, 3 * TOKEN_WIDTH)))
        x = self._linear("join", tokens[text.rows].reshape(-1, 3 * TOKEN_WIDTH))
        x += self.weights["clues.weight"][text.clues].sum(1) @ self.weights["from_clues.weight"].T
        logits = self._linear("output", _gelu(x))
        logits -= logits.max(1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(1, keepdims=True))
        return logits

    def _linear(self, name: str, x: Floats) -> Floats:
        y: Floats = x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]
        return y


def _gelu(x: Floats) -> Floats:
    """x * Φ(x), written as relu(x) - |x| * erfc(|x| / √2) / 2."""
    size = np.abs(x)
    erfc = np.polyval(_ERF_POLYNOMIAL, 1 / (1 + _ERF_SCALE * 0.5**0.5 * size)) * np.exp(-x * x / 2)
    y: Floats = np.maximum(x, 0) - size * erfc / 2
    return y
