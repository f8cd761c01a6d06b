"""The language model's output layers, which predict the next token in each direction."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig

_KIWI_TAGS = """NNG NNP NNB NR NP VV VA VX VCP VCN MM MAG MAJ IC JKS JKC JKG JKO JKB JKV JKQ JX JC
EP EF EC ETN ETM XPN XSN XSV XSA XSM XR SF SP SSO SSC SE SO SW SL SH SN"""
# The classes of the tag head. Their order is part of the stored weights.
TAG_IDS = {name: number for number, name in enumerate(_KIWI_TAGS.split(), 1)}
NO_TAG = 0
TAG_COUNT = len(TAG_IDS) + 1
# A token's own tag, and the tags of its word's first morpheme, stem and last morpheme.
TAGS_PER_TOKEN = 4


class Heads(nn.Module):
    """A piece's logit is query · (word vector + adjustment) + bias.

    Only frequent pieces have an adjustment: a whole second table would double the model's size.
    `space_query` · the chosen piece's vector is the logit of a space before it, for generation.
    `tags` predicts morpheme tags, and is used only in training.
    """

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.forward_query = nn.Linear(config.width, config.word_dim)
        self.backward_query = nn.Linear(config.width, config.word_dim)
        self.space_query = nn.Linear(config.width, config.word_dim)
        self.adjustment = nn.Parameter(torch.zeros(config.frequent_pieces, config.word_dim))
        self.tags = nn.Linear(2 * config.width, TAGS_PER_TOKEN * TAG_COUNT)
        self.bias = nn.Parameter(torch.zeros(config.pieces))

    def vectors(self, piece_ids: Tensor, words: Tensor) -> Tensor:
        """The pieces' output vectors. Pieces are numbered from the most frequent."""
        frequent = piece_ids < len(self.adjustment)
        adjustment = functional.embedding(piece_ids * frequent, self.adjustment)
        return words + adjustment * frequent[:, None]
