"""A vector for each labelled sense of a term: the centre of that sense's contexts.

A token's context is drawn towards the prototypes that it resembles, so uses of one sense end up
close together. `koelmo.training.senses` fits everything here, and the other losses leave it alone.
A term is a piece, or the bigram that ends a word of several tokens: see `koelmo.model.text.terms`.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig

MAX_SENSES = 8  # per term


class SensePrototypes(nn.Module):
    vectors: Tensor  # (prototypes + 1, word_dim) of unit length, by term. Row 0 is zeros
    bigrams: Tensor  # their sorted keys. As terms, they are numbered after the pieces
    starts: Tensor  # (terms + 1,): a term's rows run from its start to the next term's
    projection: Tensor  # (word_dim, word_dim): stresses the directions in which senses differ
    sharpness: Tensor
    threshold: Tensor  # the cosine at which a prototype is as likely as none
    pull: Tensor  # a certain prototype's weight, beside the context's 1

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(config.prototypes + 1, config.word_dim))
        self._pieces, bigrams = config.pieces, config.prototype_bigrams
        # Stored only if there are any, so that released models' weights keep their layout.
        self.register_buffer("bigrams", torch.zeros(bigrams, dtype=torch.long), bool(bigrams))
        self.register_buffer("starts", torch.ones(config.pieces + bigrams + 1, dtype=torch.int32))
        self.register_buffer("projection", torch.eye(config.word_dim))
        for name, start in {"sharpness": 10.0, "threshold": 0.1, "pull": 1.5}.items():
            self.register_buffer(name, torch.tensor([start]))

    def keys(self) -> Tensor:
        return torch.cat([torch.arange(self._pieces, device=self.bigrams.device), self.bigrams])

    def project(self, contexts: Tensor) -> Tensor:
        return contexts @ self.projection

    def forward(self, contexts: Tensor, terms: Tensor) -> Tensor:
        """`contexts` are (..., word_dim): projected, and of about unit length."""
        slots = torch.arange(MAX_SENSES, device=terms.device)
        rows = self.starts[terms].long()[..., None] + slots
        filled = rows < self.starts[terms + 1].long()[..., None]
        return self.drawn_to(functional.embedding(rows * filled, self.vectors), filled, contexts)

    def drawn_to(self, prototypes: Tensor, filled: Tensor, contexts: Tensor) -> Tensor:
        """`prototypes` is (..., slots, word_dim), and `filled` says which slots hold one."""
        cosines = (prototypes @ contexts[..., None]).squeeze(-1)
        odds = (self.sharpness * (cosines - self.threshold)).exp() * filled
        shares = odds * (self.pull / (1 + odds.sum(-1, keepdim=True)))
        return contexts + (shares[..., None, :] @ prototypes).squeeze(-2)
