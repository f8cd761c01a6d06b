"""Lists of unequal length, held end to end so that numpy handles all of them at once."""

import numpy as np
from numpy.typing import ArrayLike

from koelmo.model.arrays import Floats, Ids


class Groups:
    def __init__(self, sizes: Ids) -> None:
        self.sizes = sizes
        self.starts: Ids = np.cumsum(sizes) - sizes
        self.group: Ids = np.repeat(np.arange(len(sizes)), sizes)  # of each item
        self.place: Ids = np.arange(len(self.group)) - self.starts[self.group]  # within its group

    def sum(self, values: ArrayLike) -> Floats:
        return np.bincount(self.group, values, len(self.sizes)).astype(np.float32)

    def max(self, values: Floats, if_empty: float = 0.0) -> Floats:
        largest = np.full(len(self.sizes), if_empty, np.float32)
        if len(values):
            largest[self.sizes > 0] = np.maximum.reduceat(values, self.starts[self.sizes > 0])
        return largest

    def softmax(self, logits: Floats) -> Floats:
        weights: Floats = np.exp(logits - self.max(logits)[self.group])
        return weights / self.sum(weights)[self.group]
