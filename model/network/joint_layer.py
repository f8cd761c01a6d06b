"""The joint layer: the top layer, which reads both stacks and describes a token in its context.

It adds up three vectors of the context, and concatenates the sum with an identity vector, which
depends on the token alone. The three are:

1. A cloze guess at the token's word vector from its left side, and another from its right.
2. Attention over nearby words, weighted by their cosine similarity to the token. The words most
   like the token tell best which of its senses is meant.
3. The mean CCA vector of the nearby terms, which carries the text's topic and tone. A term is a
   common piece or bigram. Its vector is learnt by canonical correlation analysis (CCA) between the
   beginnings and the ends of sentences, and stored in `CcaTable`.

Like every layer's output, this one's is a forward half and a backward half, of `config.width`
numbers each. Each half is `identity_dim` numbers of identity, then `word_dim` numbers of context.

The sums cover `config.reach` tokens on each side. A bigram at the left edge begins one token
further out. `docs/architecture.md` has the equations, and `koelmo.training.export.joint_graph` is
the same layer in ONNX.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig
from koelmo.model.network.cca_table import CcaTable

# The weights file is hashed into a model's id, so its tensors keep their released names.
_STORED_NAMES = {
    "sif_weight": "salience",
    "cca_table.keys": "gist_table.keys",
    "cca_table.packed": "gist_table.packed",
}


class ClozeGuess(nn.Module):
    """Guesses each token's word vector from the tokens on one side of it, without seeing it.

    The guess is a bag of that side's word vectors, each weighted by its distance and by a gain
    that the stack computes, plus a linear map of the stack's state at the neighbouring token.
    """

    def __init__(self, config: NetworkConfig, *, reverse: bool) -> None:
        super().__init__()
        self.reverse = reverse
        self.gain = nn.Linear(config.width, 1)
        self.log_weight_at_distance = nn.Parameter(
            torch.arange(1, config.reach + 1) * math.log(0.9)
        )
        self.reading = nn.Linear(config.width, config.word_dim, bias=False)  # the linear map
        nn.init.zeros_(self.gain.weight)
        nn.init.zeros_(self.gain.bias)
        nn.init.normal_(self.reading.weight, std=0.001)

    def forward(self, states: Tensor, weighted_words: Tensor) -> Tensor:
        """(time, batch, width) and (time, batch, word_dim), to (time, batch, word_dim).

        Both are in the text's order, with zeros for padding. `weighted_words` are word vectors
        already multiplied by their smooth inverse frequency (SIF) weights.
        """
        steps = torch.arange(len(states), device=states.device)
        distance = (steps - steps[:, None]) if self.reverse else (steps[:, None] - steps)
        # `weights` is [0, weight at distance 1, ..., weight at distance `reach`, 0]. The clamp maps
        # the token itself and its other side to the first zero, and distant tokens to the last.
        weights = functional.pad(self.log_weight_at_distance.exp(), (1, 1))
        band = weights[distance.clamp(0, len(weights) - 1)]  # (time, time)
        bag = band @ (weighted_words * functional.softplus(self.gain(states))).flatten(1)
        # Shifted by one step, so that each token gets its neighbour's state and not its own.
        padded = functional.pad(self.reading(states), (0, 0, 0, 0, 1, 1))
        from_neighbour = padded[2:] if self.reverse else padded[:-2]
        # Mixed-precision training makes `bag` 16-bit, and the guess should be float32.
        result: Tensor = bag.view_as(weighted_words).float() + from_neighbour
        return result


class JointLayer(nn.Module):
    # (pieces,) smooth inverse frequency (Arora et al., 2017): near 1 if rare, near 0 for a particle
    sif_weight: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("sif_weight", torch.zeros(config.pieces))
        self.left = ClozeGuess(config, reverse=False)
        self.right = ClozeGuess(config, reverse=True)
        self.identity = nn.Linear(config.width, 2 * config.identity_dim)
        self.cca_table = CcaTable(config)
        self.register_state_dict_post_hook(_to_stored_names)  # type: ignore[no-untyped-call]
        self.register_load_state_dict_pre_hook(_from_stored_names)  # type: ignore[no-untyped-call]

    def similarity_attention(self, words: Tensor, sif_weight: Tensor) -> Tensor:
        """Unit word vectors (time, batch, word_dim), to a weighted sum of their neighbours.

        `sif_weight` is (time, batch, 1), and 0 for padding.
        """
        joint, steps = self.config.joint, torch.arange(len(words), device=words.device)
        near = (steps - steps[:, None]).abs() <= self.config.reach
        cosines = torch.einsum("tbd,sbd->bts", words, words)
        attended = near & (cosines < joint.same_word_cosine)
        weights = (joint.attention_sharpness * cosines).exp() * attended
        return self._soft_normalize(torch.einsum("bts,sbd->tbd", weights, words * sif_weight))

    def cca_context(self, piece_ids: Tensor) -> Tensor:
        """(time, batch), with 0 for padding, to (time, batch, word_dim)."""
        config, steps = self.config, torch.arange(len(piece_ids), device=piece_ids.device)
        distance = (steps - steps[:, None]).abs()
        weights = config.joint.cca_decay_per_token**distance * (distance <= config.reach)
        terms = self.cca_table(piece_ids)
        context = self._soft_normalize(torch.einsum("ts,sbd->tbd", weights.to(terms), terms))
        # It will be added to the word vectors' last dimensions: their lowest-variance PCA axes.
        return functional.pad(context, (config.word_dim - config.cca_dim, 0))

    def forward(
        self, left_guess: Tensor, right_guess: Tensor, attention: Tensor, cca: Tensor, token: Tensor
    ) -> Tensor:
        """Returns (time, batch, 2 * width). `token` is layer 0.

        The other four are (time, batch, word_dim): the outputs of `self.left`, `self.right`,
        `similarity_attention` and `cca_context`. The caller computes them, because the cloze loss
        needs the two guesses too.
        """
        joint = self.config.joint
        other = joint.other_side_weight
        forward_half = left_guess + other * right_guess
        backward_half = right_guess + other * left_guess
        guesses = self._soft_normalize(torch.cat([forward_half, backward_half], -1))
        attention, cca = joint.attention_weight * attention, joint.cca_weight * cca
        # Both halves guess the same word, so their difference says little. Adding the CCA context
        # to one and subtracting it from the other stores it there, and leaves their sum unchanged.
        context = self._soft_normalize(guesses + torch.cat([attention + cca, attention - cca], -1))
        contexts = (context * (1 - joint.identity_share) ** 0.5).chunk(2, -1)
        identity = functional.normalize(self.identity(token), dim=-1)
        identities = (identity * joint.identity_share**0.5).chunk(2, -1)
        # Identity comes first because a caller may truncate a vector to its first few numbers, and
        # in a one-token text the context begins with zeros.
        halves = torch.cat([identities[0], contexts[0], identities[1], contexts[1]], -1)
        return halves * self.config.joint_norm

    def _soft_normalize(self, x: Tensor) -> Tensor:
        """To about unit length. An almost empty context stays short, so its noise stays small."""
        return x * (x.square().sum(-1, keepdim=True) + self.config.joint.norm_smoothing).rsqrt()


def _to_stored_names(_: nn.Module, tensors: dict[str, Tensor], prefix: str, *__: Any) -> None:
    for name, stored in _STORED_NAMES.items():
        tensors[prefix + stored] = tensors.pop(prefix + name)


def _from_stored_names(_: nn.Module, tensors: dict[str, Tensor], prefix: str, *__: Any) -> None:
    for name, stored in _STORED_NAMES.items():
        if prefix + stored in tensors:
            tensors[prefix + name] = tensors.pop(prefix + stored)
