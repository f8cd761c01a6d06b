"""The word table: skip-gram vectors, which the network reads and predicts but never changes."""

import numpy as np
from numpy.typing import NDArray

# Each axis is divided by its variance to this power. Full whitening, 0.5, scores lower than none.
_WHITENING = 0.25


def word_table(vectors: NDArray[np.float32], weights: NDArray[np.float64]) -> NDArray[np.int8]:
    """Word vectors as int8 directions: centred, rotated to their PCA axes and partly whitened.

    The mean is weighted as a bag of words is, so that two unrelated bags have a cosine near 0.
    The first columns have the most variance.
    """
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    centred = unit - np.average(unit, axis=0, weights=weights)
    variances, axes = np.linalg.eigh(np.cov(centred, rowvar=False, aweights=weights, bias=True))
    variances = variances.clip(min=variances.max() * 1e-3)
    rotated = (centred @ axes * variances**-_WHITENING)[:, ::-1]
    scaled: NDArray[np.float64] = 127 * rotated / np.abs(rotated).max(axis=1, keepdims=True)
    return scaled.round().astype(np.int8)
