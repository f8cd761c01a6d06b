"""A frozen vector for each common term, stored at four bits per number.

A term is a piece, or a bigram of pieces. Row 0 is zeros, for a token that has no term.
The vectors have unit length, and are learnt in `koelmo.training.tables.topic_vectors`.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig

LEVELS = 16  # the values that four bits can hold
ZERO_LEVEL = 8  # the one that stands for 0.0


class TopicTable(nn.Module):
    keys: Tensor  # (terms,) sorted: previous * pieces + piece. See `koelmo.model.text.terms`
    packed: Tensor  # (terms, topic_dim / 2) bytes: a vector's first half is in their high bits

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("keys", torch.arange(config.terms))
        self.register_buffer("packed", self._pack(torch.zeros(config.terms, config.topic_dim)))

    def fill(self, keys: Tensor, vectors: Tensor) -> None:
        self.keys.copy_(keys)
        self.packed.copy_(self._pack(vectors))

    def rows(self, piece_ids: Tensor) -> Tensor:
        return term_rows(self.keys, piece_ids, self.config.pieces)

    def levels(self, rows: Tensor) -> Tensor:
        """(..., topic_dim): those rows' vectors, in steps of `config.topic_step`."""
        # Unpacked by float arithmetic, which onnxruntime has kernels for on every device.
        packed = self.packed[rows].float()
        high = (packed * (1 / LEVELS)).floor()
        return torch.cat([high, packed - high * LEVELS], -1) - ZERO_LEVEL

    def _pack(self, vectors: Tensor) -> Tensor:
        levels = (vectors / self.config.topic_step).round().add(ZERO_LEVEL).clamp(0, LEVELS - 1)
        high, low = levels.to(torch.uint8).chunk(2, -1)
        return high * LEVELS + low


def term_rows(keys: Tensor, piece_ids: Tensor, pieces: int) -> Tensor:
    """For (time, batch) piece ids. It picks the same rows as `koelmo.model.text.terms`."""
    previous = functional.pad(piece_ids[:-1], (0, 0, 1, 0))
    wanted = torch.stack([previous * pieces + piece_ids, piece_ids])
    rows = torch.searchsorted(keys, wanted, right=True) - 1
    bigram_rows, piece_rows = rows * (keys[rows] == wanted)
    return torch.where(bigram_rows > 0, bigram_rows, piece_rows)
