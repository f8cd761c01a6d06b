"""The whole network: token encoder, a stack for each direction, and the joint layer."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import BlendedJointConfig, NetworkConfig
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.joint_layer import JointInputs, JointLayer
from koelmo.model.network.learnt_joint_layer import LearntJointLayer
from koelmo.model.network.legacy.blended_joint_layer import BlendedJointLayer
from koelmo.model.network.stack import Stack
from koelmo.model.network.token_encoder import TokenEncoder

_WORD_DROPOUT = 0.15
_TOKEN_DROPOUT = 0.05
_SPACE_DROPOUT = 0.1


@dataclass(frozen=True)
class States:
    """The network's intermediate values. In all of them, time runs in the text's order."""

    distinct: Tensor  # (distinct spellings, width): the token encoder's output
    tokens: Tensor  # (time, batch, width): layer 0, which is `distinct` gathered per token
    forward: list[Tensor]  # (time, batch, width) for each layer of the stack
    backward: list[Tensor]
    joint_inputs: JointInputs


def joint_layer_of(config: NetworkConfig) -> JointLayer:
    if isinstance(config.joint, BlendedJointConfig):
        return BlendedJointLayer(config, config.joint)
    return LearntJointLayer(config)


class BiLM(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = TokenEncoder(config)
        self.forward_stack = Stack(config)
        self.backward_stack = Stack(config)
        self.joint = joint_layer_of(config)

    def forward(self, inputs: Inputs) -> Tensor:
        """Every layer, (layers, time, batch, 2 * width), with zeros for padding."""
        states = self.states(inputs)
        halves = [
            (states.tokens, states.tokens),
            *zip(states.forward, states.backward, strict=True),
        ]
        top = self.joint(states.joint_inputs, states.tokens)
        return (
            torch.stack([*(torch.cat(pair, -1) for pair in halves), top]) * inputs.mask[..., None]
        )

    def states(self, inputs: Inputs) -> States:
        words = self.encoder.words(inputs.piece_ids)
        # Word dropout teaches the character CNN to encode a token alone, as for an unknown word.
        distinct = self.encoder(
            inputs.symbols, words * self._dropout_mask(words[:, :1], _WORD_DROPOUT)
        )
        tokens = functional.embedding(inputs.rows, distinct)
        mask = inputs.mask[..., None]
        # Token dropout chooses per token, and space dropout per text.
        kept = self._dropout_mask(mask, _TOKEN_DROPOUT) * mask
        spaced = self._dropout_mask(inputs.mask[:1], _SPACE_DROPOUT)  # some people type no spaces

        x = tokens * kept
        forward = self.forward_stack(x, inputs.space_before * spaced)
        reversed_ = self.backward_stack(inputs.flip(x), inputs.flip(inputs.space_after * spaced))
        backward = [inputs.flip(layer) for layer in reversed_]

        piece_ids = inputs.piece_ids[inputs.rows] * inputs.mask.long()
        joint_inputs = JointInputs(
            forward=forward[-1],
            backward=backward[-1],
            words=words[inputs.rows],
            sif_weight=self.joint.sif_weight[piece_ids, None] * kept,
            mask=mask,
            piece_ids=piece_ids,
            terms=self.joint.topic_table.rows(piece_ids),
            prototype_ids=self.joint.prototype_ids(piece_ids),
        )
        return States(distinct, tokens, forward, backward, joint_inputs)

    def _dropout_mask(self, like: Tensor, dropout: float) -> Tensor:
        """1 to keep and 0 to drop. Unlike torch's dropout, it does not rescale what it keeps."""
        chance = (
            torch.rand(like.shape, device=like.device) if self.training else torch.ones_like(like)
        )
        return (chance >= dropout).float()
