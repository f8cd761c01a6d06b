"""A batch of tokenised texts as tensors: time-major, padded at the end."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from koelmo.model.text.elmo_tokenizer import ElmoTokenizer
from koelmo.model.text.tokenizer import Tokenizer, Tokens


@dataclass(frozen=True)
class Inputs:
    symbols: Tensor  # (distinct spellings, longest)
    piece_ids: Tensor  # (distinct spellings,)
    rows: Tensor  # (time, batch): each token's row in `symbols` and `piece_ids`
    space_before: Tensor  # (time, batch); 0 for a text's first token
    mask: Tensor  # (time, batch); 1 for a token, and 0 for padding

    @classmethod
    def of_tokens(cls, texts: Sequence[Tokens], tokenizer: Tokenizer | ElmoTokenizer) -> Self:
        row_of: dict[str, int] = {}
        rows = [row_of.setdefault(s, len(row_of)) for text in texts for s in text.spellings]
        lengths = np.array([len(text.spellings) for text in texts])
        mask = np.arange(lengths.max())[:, None] < lengths
        padded_rows, space_before = np.zeros(mask.shape, np.int64), np.zeros(mask.shape, np.float32)
        # Transposed to (batch, time), a mask selects text after text.
        padded_rows.T[mask.T] = rows
        space_before.T[mask.T] = [first for text in texts for first in text.starts_word]
        space_before[0] = 0
        piece_ids = np.array(list(map(tokenizer.piece_id, row_of)))
        symbols = tokenizer.spell(list(row_of))
        arrays = (symbols, piece_ids, padded_rows, space_before, mask.astype(np.float32))
        return cls(*map(torch.from_numpy, arrays))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(getattr(self, field.name).to(device) for field in fields(self)))

    @property
    def space_after(self) -> Tensor:
        return functional.pad(self.space_before[1:], (0, 0, 0, 1))

    def flip(self, x: Tensor) -> Tensor:
        """Reverses each text of a (time, batch, ...) tensor, and leaves its padding at the end."""
        time, batch = self.mask.shape
        steps = torch.arange(time, device=x.device)[:, None]
        source = (self.mask.sum(0).long() - 1 - steps) % time
        flat = source * batch + torch.arange(batch, device=x.device)
        return x.flatten(0, 1).index_select(0, flat.flatten()).view_as(x)
