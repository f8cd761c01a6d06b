"""A vector for each labelled sense of a piece: the centre of that sense's contexts.

A token's context is drawn towards the prototypes that it resembles, so uses of one sense end up
close together. `koelmo.training.senses` fits everything here, and the other losses leave it alone.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig

MAX_SENSES = 5  # per piece


class SensePrototypes(nn.Module):
    vectors: Tensor  # (prototypes + 1, word_dim) of unit length, by piece. Row 0 is zeros
    starts: Tensor  # (pieces + 1,): a piece's rows run from its start to the next piece's
    projection: Tensor  # (word_dim, word_dim): stresses the directions in which senses differ
    sharpness: Tensor
    threshold: Tensor  # the cosine at which a prototype is as likely as none
    pull: Tensor  # a certain prototype's weight, beside the context's 1

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(config.prototypes + 1, config.word_dim))
        self.register_buffer("starts", torch.ones(config.pieces + 1, dtype=torch.int32))
        self.register_buffer("projection", torch.eye(config.word_dim))
        for name, start in {"sharpness": 10.0, "threshold": 0.1, "pull": 1.5}.items():
            self.register_buffer(name, torch.tensor([start]))

    def project(self, contexts: Tensor) -> Tensor:
        return contexts @ self.projection

    def forward(self, contexts: Tensor, piece_ids: Tensor) -> Tensor:
        """`contexts` are (..., word_dim): projected, and of about unit length."""
        slots = torch.arange(MAX_SENSES, device=piece_ids.device)
        rows = self.starts[piece_ids].long()[..., None] + slots
        filled = rows < self.starts[piece_ids + 1].long()[..., None]
        return self.drawn_to(functional.embedding(rows * filled, self.vectors), filled, contexts)

    def drawn_to(self, prototypes: Tensor, filled: Tensor, contexts: Tensor) -> Tensor:
        """`prototypes` is (..., slots, word_dim), and `filled` says which slots hold one."""
        cosines = (prototypes @ contexts[..., None])[..., 0]
        odds = (self.sharpness * (cosines - self.threshold)).exp() * filled
        shares = odds * (self.pull / (1 + odds.sum(-1, keepdim=True)))
        return contexts + (shares[..., None, :] @ prototypes)[..., 0, :]
