"""The joint layer: the top layer, which reads both stacks and describes a token in its context.

Like every layer's output, this one's is a forward half and a backward half, of `config.width`
numbers each. Each half is `identity_dim` numbers of identity, which depend on the token alone, then
`word_dim` numbers of context. The context covers `config.reach` tokens on each side.

This file holds what the two kinds of joint layer share. New models have the learnt one, and the
first release's have the blended one. `docs/architecture.md` has the equations.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig
from koelmo.model.network.topic_table import TopicTable

# The weights file is hashed into a model's id, so its tensors keep their released names.
STORED_NAMES = {
    "sif_weight": "salience",
    "topic_table.keys": "gist_table.keys",
    "topic_table.packed": "gist_table.packed",
}


@dataclass(frozen=True)
class JointInputs:
    """Each is (time, batch, ...), in the text's order."""

    forward: Tensor  # the stacks' top states
    backward: Tensor
    words: Tensor  # unit word vectors
    sif_weight: Tensor  # (time, batch, 1), and 0 for padding
    mask: Tensor  # (time, batch, 1)
    piece_ids: Tensor  # (time, batch)
    terms: Tensor  # (time, batch): rows of the topic table
    prototype_ids: Tensor  # (time, batch): terms of the sense prototypes, or 0 to get none


class JointLayer(nn.Module, ABC):
    # (pieces,) smooth inverse frequency (Arora et al., 2017): near 1 if rare, near 0 for a particle
    sif_weight: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("sif_weight", torch.zeros(config.pieces))
        self.identity = nn.Linear(config.width, 2 * config.identity_dim)
        self.topic_table = TopicTable(config)
        self.register_state_dict_post_hook(_to_stored_names)  # type: ignore[no-untyped-call]
        self.register_load_state_dict_pre_hook(_from_stored_names)  # type: ignore[no-untyped-call]

    @abstractmethod
    def guesses(self, x: JointInputs, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Two guesses at each token's word vector, for the cloze loss.

        The first never sees the token. The second may also read `queries` in its place.
        """

    @abstractmethod
    def contexts(self, x: JointInputs, length: float) -> tuple[Tensor, Tensor]:
        """The context of the forward and the backward half. Together they have about `length`."""

    def prototype_ids(self, piece_ids: Tensor) -> Tensor:
        return piece_ids

    def forward(self, x: JointInputs, token: Tensor) -> Tensor:
        """Returns (time, batch, 2 * width). `token` is layer 0."""
        length = self.config.joint_norm * self.config.joint.identity_share**0.5
        identity = length * functional.normalize(self.identity(token), dim=-1)
        return torch.cat(self.halves(x, *identity.chunk(2, -1)), -1)

    def halves(self, x: JointInputs, *identities: Tensor) -> list[Tensor]:
        # Identity comes first because a caller may truncate a vector to its first few numbers, and
        # in a one-token text the context begins with zeros.
        length = self.config.joint_norm * (1 - self.config.joint.identity_share) ** 0.5
        pairs = zip(identities, self.contexts(x, length), strict=True)
        return [torch.cat(pair, -1) for pair in pairs]

    def topic_context(self, levels: Tensor, length: float) -> Tensor:
        """The text's topic and tone: the nearby terms' mean vector, from `TopicTable.levels`."""
        config, distance = self.config, offsets(levels).abs()
        weights = config.joint.topic_decay_per_token ** distance.float() * (
            distance <= config.reach
        )
        summed = ((config.topic_step * weights) @ levels.flatten(1)).view_as(levels)
        # It will be added to the word vectors' last dimensions: their lowest-variance PCA axes.
        padding = (config.word_dim - config.topic_dim, 0)
        return functional.pad(self.soft_normalize(summed, length), padding)

    def soft_normalize(self, x: Tensor, length: float | Tensor = 1.0) -> Tensor:
        """To about that length. An almost empty context stays short, so its noise stays small."""
        squared = x.square().sum(-1, keepdim=True) + self.config.joint.norm_smoothing
        return x * (length / squared.sqrt())


def offsets(x: Tensor) -> Tensor:
    """(time, time), for a time-major `x`: how far each column's token is after the row's."""
    steps = torch.arange(x.shape[0], device=x.device)
    return steps - steps[:, None]


def _to_stored_names(_: nn.Module, tensors: dict[str, Tensor], prefix: str, *__: Any) -> None:
    for name, stored in STORED_NAMES.items():
        tensors[prefix + stored] = tensors.pop(prefix + name)


def _from_stored_names(_: nn.Module, tensors: dict[str, Tensor], prefix: str, *__: Any) -> None:
    for name, stored in STORED_NAMES.items():
        if prefix + stored in tensors:
            tensors[prefix + name] = tensors.pop(prefix + stored)
