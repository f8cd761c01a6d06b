"""The top layer, which reads both stacks and says what a token's context means.

Each side of a token is summed up as a guess at the token's word vector: a bag of that side's words,
weighted by distance and by the stack, plus a linear reading of the stack's state next to the token.
Neither guess has seen the token, so the cloze loss can train them. A direction's half of the output
leans to its own side, and has dimensions of its own for the token's identity.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig

OTHER_SIDE = 0.7
IDENTITY_SHARE = 0.4  # of the squared length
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

    def forward(self, left: Tensor, right: Tensor, identity: Tensor) -> Tensor:
        """The two guesses and `self.identity` of the token, to (time, batch, 2 * width)."""
        context = torch.cat([left + OTHER_SIDE * right, right + OTHER_SIDE * left], -1)
        context = context * (context.square().sum(-1, keepdim=True) + SOFTNESS).rsqrt()
        contexts = (context * (1 - IDENTITY_SHARE) ** 0.5).chunk(2, -1)
        identities = (functional.normalize(identity, dim=-1) * IDENTITY_SHARE**0.5).chunk(2, -1)
        joined = torch.cat([contexts[0], identities[0], contexts[1], identities[1]], -1)
        return joined * math.sqrt(2 * self.config.width)  # as long as the other layers' vectors
