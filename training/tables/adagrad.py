"""A table of vectors that Adagrad updates a few rows at a time."""

import torch
from torch import Tensor


class AdagradTable:
    """Each row has one accumulator of its squared gradients, which starts at `smoothing`."""

    def __init__(self, vectors: Tensor, smoothing: float) -> None:
        self.vectors, self._squares = vectors, torch.full((len(vectors),), smoothing)

    def rows(self, ids: Tensor) -> Tensor:
        return torch.nn.functional.embedding(ids, self.vectors)

    def ascend(self, ids: Tensor, gradients: Tensor, rate: float) -> None:
        """`gradients` has a row for each id, and is overwritten."""
        ids, gradients = ids.flatten(), gradients.flatten(0, -2)
        self._squares.index_add_(0, ids, gradients.norm(dim=1).square() / gradients.shape[1])
        self.vectors.index_add_(0, ids, gradients.mul_(rate * self._squares[ids, None].rsqrt()))
