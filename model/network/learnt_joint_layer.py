"""The joint layer of new models. Its context is a guess at which sense of its word a token has.

1. A cloze guess at the token's word vector: a bag of the nearby words, plus a linear map of the
   stacks' states just before they reach the token.
2. Attention from the token to the nearby words. Those most like it tell best which sense is meant.
3. The sum of the two is drawn towards the word's nearest sense prototypes, if it has any.

It may hold no branch on a tensor or a setting. After a change, trace it with `recipes/graphs.py`.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig
from koelmo.model.network.joint_layer import JointInputs, JointLayer, offsets
from koelmo.model.network.sense_prototypes import SensePrototypes
from koelmo.model.network.topic_table import term_rows


class LearntJointLayer(JointLayer):
    topic_lengths: Tensor  # (terms, 1): how much a term tells. The table holds only directions

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        # The rest starts from a plain bag and from attention by cosine, which already score well.
        self.read_left = nn.Linear(config.width, config.word_dim, bias=False)
        self.read_right = nn.Linear(config.width, config.word_dim, bias=False)
        self.gain_left, self.gain_right = nn.Linear(config.width, 1), nn.Linear(config.width, 1)
        for linear in (self.read_left, self.read_right, self.gain_left, self.gain_right):
            nn.init.normal_(linear.weight, std=0.001)
        decay = torch.arange(-config.reach, config.reach + 1).abs() * math.log(0.9)
        self.log_bag_weight = nn.Parameter(decay.clone())  # by offset
        self.log_attention_weight = nn.Parameter(decay.clone())
        self.log_sharpness = nn.Parameter(torch.full((config.word_dim,), math.log(6)))
        self.attention_share = nn.Parameter(torch.tensor([0.5]))
        self.senses = SensePrototypes(config)
        self.register_buffer("topic_lengths", torch.zeros(config.terms, 1))

    def set_topic_vectors(self, keys: Tensor, vectors: Tensor) -> None:
        self.topic_table.fill(keys, functional.normalize(vectors))
        self.topic_lengths.copy_(vectors.norm(dim=1, keepdim=True))

    def prototype_ids(self, piece_ids: Tensor) -> Tensor:
        return term_rows(self.senses.keys(), piece_ids, self.config.pieces)

    def guesses(self, x: JointInputs, queries: Tensor) -> tuple[Tensor, Tensor]:
        # The sums over neighbours are (batch, time, time) products with the word vectors.
        offset, reach = offsets(x.words), self.config.reach
        words, piece_ids = x.words.transpose(0, 1), x.piece_ids.transpose(0, 1)
        place = offset.clamp(-reach - 1, reach + 1) + reach + 1  # either end is out of reach

        def by_offset(log_weights: Tensor) -> Tensor:
            return functional.pad(log_weights.exp(), (1, 1))[place]

        def gain(linear: nn.Linear, states: Tensor) -> Tensor:
            return (functional.softplus(linear(states)) * x.sif_weight).permute(1, 2, 0)

        # A neighbour is weighed by the stack that reaches it first, and has not seen the token.
        gains = torch.where(
            offset < 0, gain(self.gain_left, x.forward), gain(self.gain_right, x.backward)
        )
        gains = gains * (piece_ids[:, :, None] != piece_ids[:, None])  # not the token, nor a repeat
        scores = (queries.transpose(0, 1) * self.log_sharpness.exp()) @ words.transpose(1, 2)
        bag = (gains * by_offset(self.log_bag_weight)) @ words
        attention = (gains * by_offset(self.log_attention_weight) * scores.exp()) @ words

        # Shifted by one step, so that each token gets its neighbours' states and not its own.
        before = functional.pad(self.read_left(x.forward), (0, 0, 0, 0, 1, 0))[:-1]
        after = functional.pad(self.read_right(x.backward) * x.mask, (0, 0, 0, 0, 0, 1))[1:]
        cloze = self.soft_normalize(bag.transpose(0, 1) + before + after)
        return cloze, cloze + self.soft_normalize(attention, self.attention_share).transpose(0, 1)

    def contexts(self, x: JointInputs, length: float) -> tuple[Tensor, Tensor]:
        topic_weight = self.config.joint.topic_weight
        unit = length / (2 * (1 + topic_weight**2)) ** 0.5
        guess = self.soft_normalize(self.senses.project(self.guesses(x, x.words)[1]))
        sense = self.soft_normalize(self.senses(guess, x.prototype_ids), unit)
        levels = self.topic_table.levels(x.terms) * self.topic_lengths[x.terms]
        topic = self.topic_context(levels, unit * topic_weight)
        # The halves' sum is then the sense alone, and their difference the topic and tone.
        return sense + topic, sense - topic
