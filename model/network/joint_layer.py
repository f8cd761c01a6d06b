"""The top layer, which reads both stacks and says what a token's context means.

Each side of a token is summed up as a guess at the token's word vector: a bag of that side's words,
weighted by distance and by the stack, plus a linear reading of the stack's state next to the token.
Neither guess has seen the token, so the cloze loss can train them.

The token then has its say: the nearby words that are most akin to it are added, as they tell best
which of its senses is meant. A direction's half of the output leans to its own side, and has
dimensions of its own for the token's identity.

The gist of the nearby terms is added to one half and taken from the other. The halves otherwise
nearly agree, so their difference has room for it, and their sum stays a guess at the word.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig
from koelmo.model.network.gist_table import GistTable

OTHER_SIDE = 0.7
KIN_SHARPNESS = 8.0
KIN_WEIGHT = 0.5
SAME_WORD = 0.99  # a cosine; a repeat of the token says nothing of its sense
GIST_DECAY = 0.9  # a token
GIST_WEIGHT = 0.4
IDENTITY_SHARE = 0.5  # of the squared length
SOFTNESS = 0.01  # keeps an almost empty context short, instead of scaling its noise up


class Side(nn.Module):
    """The guess from the tokens that one direction read before this one."""

    def __init__(self, config: NetworkConfig, *, reverse: bool) -> None:
        super().__init__()
        self.reverse = reverse
        self.gain = nn.Linear(config.width, 1)
        self.log_weight_at_distance = nn.Parameter(
            torch.arange(1, config.reach + 1) * math.log(0.9)
        )
        self.reading = nn.Linear(config.width, config.word_dim, bias=False)
        nn.init.zeros_(self.gain.weight)
        nn.init.zeros_(self.gain.bias)
        nn.init.normal_(self.reading.weight, std=0.001)

    def forward(self, states: Tensor, words: Tensor) -> Tensor:
        """Both are (time, batch, ...) in the text's order, with zeros for padding."""
        steps = torch.arange(len(states), device=states.device)
        distance = (steps - steps[:, None]) if self.reverse else (steps[:, None] - steps)
        weights = functional.pad(self.log_weight_at_distance.exp(), (1, 1))
        band = weights[distance.clamp(0, len(weights) - 1)]
        bag = band @ (words * functional.softplus(self.gain(states))).flatten(1)
        padded = functional.pad(self.reading(states), (0, 0, 0, 0, 1, 1))
        result: Tensor = bag.view_as(words).float() + (padded[2:] if self.reverse else padded[:-2])
        return result


class JointLayer(nn.Module):
    salience: Tensor  # (pieces,) near 1 for a rare word, near 0 for a particle

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("salience", torch.zeros(config.pieces))
        self.left = Side(config, reverse=False)
        self.right = Side(config, reverse=True)
        self.identity = nn.Linear(config.width, 2 * config.identity_dim)
        self.gist_table = GistTable(config)

    def kin(self, words: Tensor, salience: Tensor) -> Tensor:
        """Unit word vectors (time, batch, word_dim) and their salience, which is 0 for padding."""
        steps = torch.arange(len(words), device=words.device)
        near = (steps - steps[:, None]).abs() <= self.config.reach
        cosines = torch.einsum("tbd,sbd->bts", words, words)
        weights = (KIN_SHARPNESS * cosines).exp() * (near & (cosines < SAME_WORD))
        return _softly_unit(torch.einsum("bts,sbd->tbd", weights, words * salience))

    def gist(self, piece_ids: Tensor) -> Tensor:
        """(time, batch), with 0 for padding, to (time, batch, word_dim)."""
        steps = torch.arange(len(piece_ids), device=piece_ids.device)
        distance = (steps - steps[:, None]).abs()
        weights = GIST_DECAY**distance * (distance <= self.config.reach)
        terms = self.gist_table(piece_ids)
        gist = _softly_unit(torch.einsum("ts,sbd->tbd", weights.to(terms), terms))
        # It shares the last columns, as those say the least of a word.
        return functional.pad(gist, (self.config.word_dim - self.config.gist_dim, 0))

    def forward(
        self, left: Tensor, right: Tensor, kin: Tensor, gist: Tensor, token: Tensor
    ) -> Tensor:
        """The guesses, kin, gist and the token's own vector, to (time, batch, 2 * width)."""
        guesses = _softly_unit(
            torch.cat([left + OTHER_SIDE * right, right + OTHER_SIDE * left], -1)
        )
        kin, gist = KIN_WEIGHT * kin, GIST_WEIGHT * gist
        context = _softly_unit(guesses + torch.cat([kin + gist, kin - gist], -1))
        contexts = (context * (1 - IDENTITY_SHARE) ** 0.5).chunk(2, -1)
        identity = functional.normalize(self.identity(token), dim=-1)
        identities = (identity * IDENTITY_SHARE**0.5).chunk(2, -1)
        # Identity leads, so that a lone token's first numbers are not all zero.
        joined = torch.cat([identities[0], contexts[0], identities[1], contexts[1]], -1)
        return joined * vector_length(self.config)


def vector_length(config: NetworkConfig) -> float:
    """About the other layers' once trained, so that this one does not drown them in a mix."""
    return math.sqrt(config.width / 2)


def _softly_unit(x: Tensor) -> Tensor:
    return x * (x.square().sum(-1, keepdim=True) + SOFTNESS).rsqrt()
