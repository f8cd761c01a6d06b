"""The first release's joint layer, kept so that its models can be trained further and exported.

Constants blend three vectors of the context: a cloze guess from each side, attention by cosine
similarity to the token, and the topic context. Its arithmetic may never change.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import BlendedJointConfig, NetworkConfig
from koelmo.model.network.joint_layer import JointInputs, JointLayer, offsets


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
        distance = offsets(states) if self.reverse else -offsets(states)
        # `weights` is [0, weight at distance 1, ..., weight at distance `reach`, 0]. The clamp maps
        # the token itself and its other side to the first zero, and distant tokens to the last.
        weights = functional.pad(self.log_weight_at_distance.exp(), (1, 1))
        band = weights[distance.clamp(0, weights.shape[0] - 1)]  # (time, time)
        bag = band @ (weighted_words * functional.softplus(self.gain(states))).flatten(1)
        # Shifted by one step, so that each token gets its neighbour's state and not its own.
        padded = functional.pad(self.reading(states), (0, 0, 0, 0, 1, 1))
        from_neighbour = padded[2:] if self.reverse else padded[:-2]
        # Mixed-precision training makes `bag` 16-bit, and the guess should be float32.
        result: Tensor = bag.view_as(weighted_words).float() + from_neighbour
        return result


class BlendedJointLayer(JointLayer):
    def __init__(self, config: NetworkConfig, constants: BlendedJointConfig) -> None:
        super().__init__(config)
        self._constants = constants
        self.left = ClozeGuess(config, reverse=False)
        self.right = ClozeGuess(config, reverse=True)

    def guesses(self, x: JointInputs, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Its attention has nothing to learn, so the two are the same."""
        guess = torch.add(*self._sides(x))
        return guess, guess

    def contexts(self, x: JointInputs, length: float) -> tuple[Tensor, Tensor]:
        (left, right), other = self._sides(x), self._constants.other_side_weight
        guesses = self.soft_normalize(torch.cat([left + other * right, right + other * left], -1))
        attention, levels = self._attention(x), self.topic_table.levels(x.terms)
        topic = self.topic_context(levels, self._constants.topic_weight)
        both = guesses + torch.cat([attention + topic, attention - topic], -1)
        scaled = self.soft_normalize(both, length)
        return scaled[..., : self.config.word_dim], scaled[..., self.config.word_dim :]

    def _sides(self, x: JointInputs) -> tuple[Tensor, Tensor]:
        weighted = x.words * x.sif_weight
        return self.left(x.forward, weighted), self.right(x.backward * x.mask, weighted)

    def _attention(self, x: JointInputs) -> Tensor:
        constants = self._constants
        cosines = torch.einsum("tbd,sbd->bts", x.words, x.words)
        near = offsets(x.words).abs() <= self.config.reach
        attended = near & (cosines < constants.same_word_cosine)
        weights = (constants.attention_sharpness * cosines).exp() * attended
        summed = torch.einsum("bts,sbd->tbd", weights, x.words * x.sif_weight)
        return self.soft_normalize(summed, constants.attention_weight)
