"""The whole network: token encoder, a stack for each direction, and the joint layer."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.joint_layer import JointLayer
from koelmo.model.network.stack import Stack
from koelmo.model.network.token_encoder import TokenEncoder

_WORD_DROPOUT = 0.15
_TOKEN_DROPOUT = 0.05
_SPACE_DROPOUT = 0.1


@dataclass(frozen=True)
class States:
    """(time, batch, ...) in the text's order, except `distinct`, which has a row a spelling."""

    distinct: Tensor
    tokens: Tensor
    forward: list[Tensor]
    backward: list[Tensor]
    left: Tensor
    right: Tensor


class BiLM(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = TokenEncoder(config)
        self.forward_stack = Stack(config)
        self.backward_stack = Stack(config)
        self.joint = JointLayer(config)

    def forward(self, inputs: Inputs) -> Tensor:
        """Every layer, (layers, time, batch, 2 * width), with zeros for padding."""
        states = self.states(inputs)
        halves = [
            (states.tokens, states.tokens),
            *zip(states.forward, states.backward, strict=True),
        ]
        pieces = inputs.piece_ids[inputs.rows]
        salience = (self.joint.salience[pieces] * inputs.mask)[..., None]
        kin = self.joint.kin(self.encoder.words(pieces), salience)
        gist = self.joint.gist(pieces * inputs.mask.long())
        top = self.joint(states.left, states.right, kin, gist, states.tokens)
        return (
            torch.stack([*(torch.cat(pair, -1) for pair in halves), top]) * inputs.mask[..., None]
        )

    def states(self, inputs: Inputs) -> States:
        words = self.encoder.words(inputs.piece_ids)
        # Without its word vector a token must be known by its spelling, as an unseen one is.
        distinct = self.encoder(inputs.symbols, words * self._kept(words[:, :1], _WORD_DROPOUT))
        tokens = functional.embedding(inputs.rows, distinct)
        mask = inputs.mask[..., None]
        kept = self._kept(mask, _TOKEN_DROPOUT) * mask
        spaced = self._kept(inputs.mask[:1], _SPACE_DROPOUT)  # some people type no spaces

        read = tokens * kept
        forward = self.forward_stack(read, inputs.space_before * spaced)
        reversed_ = self.backward_stack(inputs.flip(read), inputs.flip(inputs.space_after * spaced))
        backward = [inputs.flip(layer) for layer in reversed_]

        salient = (words * self.joint.salience[inputs.piece_ids, None])[inputs.rows] * kept
        left = self.joint.left(forward[-1], salient)
        right = self.joint.right(backward[-1] * mask, salient)
        return States(distinct, tokens, forward, backward, left, right)

    def _kept(self, like: Tensor, dropout: float) -> Tensor:
        chance = (
            torch.rand(like.shape, device=like.device) if self.training else torch.ones_like(like)
        )
        return (chance >= dropout).float()
