"""The training losses.

- Next token: each stack predicts the next token in its direction. This teaches the stacks grammar.
- Cloze: the joint layer's guesses must pick a noun or verb out from the batch's others, by cosine.
  Where the layer looks at the token, it sees a pseudo-homonym: a mix of the word and another.
- Tags: the layers below the joint one predict Kiwi's morpheme tags, where a sentence has them.
- Identity: the joint layer's identity dimensions must match the token's word vector, also when
  that is dropped from the input. A misspelt or unseen word then lands near similar words.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.network.bilm import States
from koelmo.model.network.heads import NO_TAG, TAG_COUNT
from koelmo.model.network.inputs import Inputs
from koelmo.model.text.tokenizer import EDGE_ID
from koelmo.training.loop.checkpoint import Checkpoint

_SAMPLED_NEGATIVES = 256
_CLOZE_TEMPERATURE = 0.3
# The tag loss is divided by at least this, so a batch with one tagged sentence counts for less.
_MIN_TAG_COUNT = 200
_TARGET_FREQUENCY = 1e-4  # more frequent words are subsampled as cloze targets
_MIXED_SHARES = (0.2, 0.8)  # the range of the true word's share in a pseudo-homonym
_BLIND_GUESS_WEIGHT = 2.0  # beside 1 for the guess that also has attention


class Objective(nn.Module):
    frequency: Tensor
    target_chance: Tensor

    def __init__(
        self, state: Checkpoint, counts: NDArray[np.float64], content_shares: NDArray[np.float64]
    ) -> None:
        """For each piece: its count, and the share of its uses that are nouns or verbs."""
        super().__init__()
        self.network, self.heads, self._recipe = state.network, state.heads, state.history.recipe
        frequency = torch.tensor((counts + 0.5) / (counts + 0.5).sum(), dtype=torch.float32)
        self.register_buffer("frequency", frequency, persistent=False)
        chance = (_TARGET_FREQUENCY / frequency).sqrt().clamp(max=1) * torch.tensor(content_shares)
        self.register_buffer("target_chance", chance.float(), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.frequency.device

    def forward(self, inputs: Inputs, tags: Tensor) -> dict[str, Tensor]:
        states, recipe = self.network.states(inputs), self._recipe
        losses = {
            "next_token": self._next_token_loss(inputs, states),
            "cloze": recipe.cloze_weight * self._cloze_loss(inputs, states),
            "tags": recipe.tag_weight * self._tag_loss(states, tags),
            "identity": self._identity_loss(inputs, states),
        }
        return losses | {"total": torch.stack(list(losses.values())).sum()}

    @torch.no_grad()
    def surprisal(self, inputs: Inputs) -> Tensor:
        """The batch's negative log likelihood under the full softmax: (forward, backward)."""
        queries, targets = self._predictions(inputs, self.network.states(inputs))
        vectors = self._vectors(torch.arange(len(self.frequency), device=targets.device))
        total = torch.zeros(2, device=targets.device)
        for part, wanted in zip(queries.split(128, 1), targets.split(128, 1), strict=True):
            logits = functional.linear(part, vectors, self.heads.bias)
            total -= logits.log_softmax(-1).gather(-1, wanted[..., None]).sum((1, 2))
        return total

    def _vectors(self, piece_ids: Tensor) -> Tensor:
        return self.heads.vectors(piece_ids, self.network.encoder.words(piece_ids))

    def _predictions(self, inputs: Inputs, states: States) -> tuple[Tensor, Tensor]:
        """Queries (2, tokens, word_dim) and their targets (2, tokens): a neighbour, or the edge."""
        real = inputs.mask.bool()
        pieces = functional.pad(_pieces(inputs), (0, 0, 1, 1), value=EDGE_ID)
        forward = self.heads.forward_query(states.forward[-1])
        backward = self.heads.backward_query(states.backward[-1])
        queries = torch.stack([_select(forward, real), _select(backward, real)])
        return queries, torch.stack([pieces[2:][real], pieces[:-2][real]])

    def _next_token_loss(self, inputs: Inputs, states: States) -> Tensor:
        """A bias-corrected sampled softmax, over the batch's targets and a few more pieces."""
        queries, targets = self._predictions(inputs, states)
        proposal = self.frequency.sqrt() / self.frequency.sqrt().sum()
        drawn = torch.multinomial(proposal, _SAMPLED_NEGATIVES, replacement=True)
        candidates, places = torch.cat([targets.flatten(), drawn]).unique(return_inverse=True)
        wanted = places[: targets.numel()]
        expected = targets.shape[1] * self.frequency + _SAMPLED_NEGATIVES * proposal
        log_inclusion = (-torch.expm1(-expected[candidates])).log()

        vectors = self._vectors(candidates)
        bias = self.heads.bias[candidates] - log_inclusion
        logits = functional.linear(queries.flatten(0, 1), vectors).float().add_(bias)
        # A target is certain to be among the candidates, so it needs no correction.
        logits.scatter_add_(1, wanted[:, None], log_inclusion[wanted, None])

        real = inputs.mask.bool()
        chosen = functional.embedding(wanted[: targets.shape[1]], vectors)
        space = (self.heads.space_query(_select(states.forward[-1], real)) * chosen).sum(-1)
        space_loss = functional.binary_cross_entropy_with_logits(space, inputs.space_after[real])
        return functional.cross_entropy(logits, wanted) + space_loss / 2

    def _cloze_loss(self, inputs: Inputs, states: States) -> Tensor:
        x, pieces = states.joint_inputs, _pieces(inputs)
        # A word that its sentence repeats is left out, since copying it teaches nothing.
        once = (pieces[:, None] == pieces).sum(1) == 1
        chosen = once & (torch.rand_like(inputs.mask) < self.target_chance[pieces])
        words, queries = x.words[chosen], x.words.clone()
        share = torch.empty_like(words[:, :1]).uniform_(*_MIXED_SHARES)
        queries[chosen] = functional.normalize(share * words + (1 - share) * words.roll(1, 0))
        with torch.autocast(self.device.type, enabled=False):  # attention could overflow float16
            guesses = self.network.joint.guesses(x, queries)

        candidates, wanted = pieces[chosen].unique(return_inverse=True)
        vectors = self.network.encoder.words(candidates)

        def summed_loss(guess: Tensor) -> Tensor:
            cosines = self.network.joint.soft_normalize(_select(guess, chosen)) @ vectors.T
            logits = cosines.float() / _CLOZE_TEMPERATURE
            return functional.cross_entropy(logits, wanted, reduction="sum")

        blind, attending = map(summed_loss, guesses)
        return (_BLIND_GUESS_WEIGHT * blind + attending) / max(len(wanted), 1)

    def _tag_loss(self, states: States, tags: Tensor) -> Tensor:
        tagged = (tags != NO_TAG).any(-1)
        halves = [
            torch.stack([_select(layer, tagged) for layer in (states.tokens, *stack)]).mean(0)
            for stack in (states.forward, states.backward)
        ]
        logits = self.heads.tags(torch.cat(halves, -1)).float().view(-1, TAG_COUNT)
        wanted = tags[tagged].flatten()
        total = functional.cross_entropy(logits, wanted, ignore_index=NO_TAG, reduction="sum")
        return total / max(len(wanted), _MIN_TAG_COUNT)

    def _identity_loss(self, inputs: Inputs, states: States) -> Tensor:
        identity = self.network.joint.identity(states.distinct).float()
        # The table is rotated to its principal axes, so its first columns have the most variance.
        words = self.network.encoder.words(inputs.piece_ids)[:, : identity.shape[1]]
        return 1 - functional.cosine_similarity(identity, words).mean()


def _pieces(inputs: Inputs) -> Tensor:
    return inputs.piece_ids[inputs.rows].masked_fill(inputs.mask == 0, EDGE_ID)


def _select(x: Tensor, where: Tensor) -> Tensor:
    """x[where], with a much faster gradient."""
    return x.flatten(0, 1).index_select(0, where.flatten().nonzero()[:, 0])
