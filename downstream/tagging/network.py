"""Fits the tagger's small network in torch.

The vectors hold the context, but only dilated convolutions let it see exactly which words are next
to a token, which is what marks an entity's boundaries.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from koelmo.downstream.tagging.character_steps import BUCKETS, CharacterFeatures
from koelmo.downstream.tagging.head import CLUE_WIDTH, DILATIONS, HIDDEN_WIDTH, TOKEN_WIDTH, TagHead

_BATCH_TEXTS = 32
_MIN_STEPS = 200
_LEARNING_RATE = 2e-3
_TOKEN_DROPOUT = 0.1  # whole tokens are blanked, so that it learns to tag from the context too


class TagNetwork(nn.Module):
    def __init__(self, features: int, tags: int) -> None:
        super().__init__()
        self.read = nn.Linear(features, TOKEN_WIDTH)
        self.convolutions = nn.ModuleList(
            nn.Linear(3 * TOKEN_WIDTH, TOKEN_WIDTH) for _ in DILATIONS
        )
        self.join = nn.Linear(3 * TOKEN_WIDTH, HIDDEN_WIDTH)
        self.clues = nn.EmbeddingBag(BUCKETS, CLUE_WIDTH, mode="sum")
        self.from_clues = nn.Linear(CLUE_WIDTH, HIDDEN_WIDTH, bias=False)
        self.output = nn.Linear(HIDDEN_WIDTH, tags)
        nn.init.zeros_(self.clues.weight)  # so a clue unseen in fitting has no effect

    def forward(self, texts: Sequence[CharacterFeatures]) -> Tensor:
        """Logits for all the texts' steps, end to end."""
        lengths = [len(text.vectors) for text in texts]
        firsts = np.cumsum([0, *lengths])
        rows = np.concatenate(
            [text.rows + first for text, first in zip(texts, firsts, strict=False)]
        )
        vectors = torch.from_numpy(np.concatenate([text.vectors for text in texts])).float()
        clues = torch.from_numpy(np.concatenate([text.clues for text in texts]))
        if self.training:
            vectors *= torch.rand(len(vectors), 1) >= _TOKEN_DROPOUT
        read = self._dropped(functional.gelu(self.read(self._dropped(vectors, 0.3))), 0.1)
        owners = torch.repeat_interleave(torch.tensor(lengths))
        for convolution, dilation in zip(self.convolutions, DILATIONS, strict=True):
            wide = _with_neighbours(read, owners, dilation)
            read = read + self._dropped(functional.gelu(convolution(wide)), 0.1)
        x = self.join(functional.embedding(torch.from_numpy(rows), read).flatten(1))
        x = x + self.from_clues(self._dropped(self.clues(clues), 0.4))
        logits: Tensor = self.output(self._dropped(functional.gelu(x), 0.1))
        return logits

    def head(self) -> TagHead:
        return TagHead({name: value.numpy() for name, value in self.state_dict().items()})

    def _dropped(self, x: Tensor, share: float) -> Tensor:
        # Twice as fast as torch's own dropout on a CPU, where it would be most of a step.
        return x * (torch.rand_like(x) >= share) / (1 - share) if self.training else x


def _with_neighbours(tokens: Tensor, owners: Tensor, distance: int) -> Tensor:
    """Each token between those at `distance` from it, or zeros where its own text has ended."""
    same_text = (owners[distance:] == owners[:-distance])[:, None]
    wide = tokens.new_zeros(len(tokens), 3, TOKEN_WIDTH)
    wide[distance:, 0] = tokens[:-distance] * same_text
    wide[:, 1] = tokens
    wide[:-distance, 2] = tokens[distance:] * same_text
    return wide.flatten(1)


def fitted_network(
    texts: Sequence[CharacterFeatures],
    tags: Sequence[NDArray[np.int64]],
    tag_count: int,
    epochs: int,
) -> TagNetwork:
    rng = random.Random(0)
    batches: list[list[int]] = []
    while epochs > 0 or len(batches) < _MIN_STEPS:
        order, epochs = rng.sample(range(len(texts)), len(texts)), epochs - 1
        batches += [order[at : at + _BATCH_TEXTS] for at in range(0, len(order), _BATCH_TEXTS)]

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = TagNetwork(texts[0].vectors.shape[1], tag_count)
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, _LEARNING_RATE, len(batches), pct_start=0.1, anneal_strategy="linear"
        )
        for batch in tqdm(batches, "Fitting", leave=False, delay=2):
            wanted = torch.from_numpy(np.concatenate([tags[row] for row in batch]))
            optimizer.zero_grad()
            functional.cross_entropy(network([texts[row] for row in batch]), wanted).backward()
            optimizer.step()
            schedule.step()
    return network.eval()
