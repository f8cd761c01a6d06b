"""The frozen table of `koelmo.training.gist_vectors`, at four bits a number."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig

LEVELS = 16
ZERO_LEVEL = 8
_STEP = 0.335  # in standard deviations; the least error for 16 even levels of a normal variable


def step(config: NetworkConfig) -> float:
    """Between levels, for a vector of unit length."""
    return float(_STEP * config.gist_dim**-0.5)


class GistTable(nn.Module):
    keys: Tensor  # (terms,) see `koelmo.model.terms`
    packed: Tensor  # (terms, gist_dim / 2) bytes: a vector's first half is in their high bits

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("keys", torch.arange(config.terms))
        self.register_buffer("packed", self._pack(torch.zeros(config.terms, config.gist_dim)))

    def fill(self, keys: Tensor, vectors: Tensor) -> None:
        self.keys.copy_(keys)
        self.packed.copy_(self._pack(vectors))

    def forward(self, piece_ids: Tensor) -> Tensor:
        """(time, batch) to (time, batch, gist_dim). The rows are those of `term_rows`."""
        previous = functional.pad(piece_ids[:-1], (0, 0, 1, 0))
        paired = self._rows_of(previous * self.config.pieces + piece_ids)
        packed = self.packed[torch.where(paired > 0, paired, self._rows_of(piece_ids))]
        levels = torch.cat([packed // LEVELS, packed % LEVELS], -1)
        return (levels.float() - ZERO_LEVEL) * step(self.config)

    def _rows_of(self, wanted: Tensor) -> Tensor:
        rows = torch.searchsorted(self.keys, wanted, right=True) - 1
        return rows * (self.keys[rows] == wanted)

    def _pack(self, vectors: Tensor) -> Tensor:
        levels = (vectors / step(self.config)).round().add(ZERO_LEVEL).clamp(0, LEVELS - 1)
        high, low = levels.to(torch.uint8).chunk(2, -1)
        return high * LEVELS + low
