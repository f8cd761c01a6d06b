"""The array types that the whole package shares."""

import numpy as np
from numpy.typing import NDArray

from koelmo.model.config import Direction

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
Halves = dict[Direction, Floats]  # one layer's forward and backward halves


def unit_length(vectors: Floats) -> Floats:
    """Scales the last axis to length 1. A vector of zeros stays zeros."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
