"""Learns the encoder from contexts to sense vectors, as a prototypical network does.

An example must lie nearer to the centre of its own definition's other examples than to the centres
of its word's other definitions. One encoder serves every word, so it helps words with no labels.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from koelmo.model.arrays import Ids
from koelmo.senses.building.targets import Targets
from koelmo.senses.table.layout import Layout
from koelmo.senses.table.parameters import Encoder

_SENSE_SIZE, _HIDDEN_SIZE = 128, 256
_EPOCHS = 6
_USES_PER_BATCH, _USES_PER_WORD = 768, 192
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 1e-3, 0.05, 0.35
_COSINE_SCALE = 10.0
_ENTRY_WEIGHT = 1.0  # of the loss of choosing the entry, beside that of choosing the definition
_EXAMPLE_WEIGHT = 0.5  # of a dictionary's example, beside a labelled use
_PCA_SAMPLE = 20_000


def fit_encoder(
    contexts: NDArray[np.float16], targets: Targets, uses: Ids, layout: Layout
) -> Encoder:
    rng = np.random.default_rng(0)
    sample = torch.from_numpy(contexts[rng.permutation(uses)[:_PCA_SAMPLE]]).float()
    mean, scale = sample.mean(0), torch.from_numpy(sample.numpy().std(0))
    scale += scale.mean()
    axes = torch.svd_lowrank((sample - mean) / scale, min(_SENSE_SIZE, *sample.shape))[2]
    size, width = axes.shape[1] + 1, axes.shape[0]
    hidden_start = 2 * torch.randn(width, _HIDDEN_SIZE) / width**0.5
    weights = torch.hstack([functional.pad(axes, (0, 1)), hidden_start]).requires_grad_()
    bias = torch.zeros(size + _HIDDEN_SIZE, requires_grad=True)
    hidden_weights = (torch.randn(_HIDDEN_SIZE, size) / _HIDDEN_SIZE).requires_grad_()

    has_choice = layout.words.sizes[targets.word[uses]] > 2
    words = targets.by_word(uses[has_choice | targets.is_labelled[uses] | targets.fits_none[uses]])
    batches = [batch for _ in range(_EPOCHS) for batch in _batches(words, rng)]
    optimizer = torch.optim.AdamW(
        [weights, bias, hidden_weights], _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))
    # Drawing a new mask for each batch would take as long as the products do.
    kept = (torch.rand(8 * _USES_PER_BATCH, width) >= _DROPOUT) / (scale * (1 - _DROPOUT))
    for batch in tqdm(batches, "Encoder", leave=False, delay=2):
        at = rng.integers(len(kept) - len(batch))
        x = torch.from_numpy(contexts[batch]).float().sub_(mean).mul_(kept[at : at + len(batch)])
        direct, hidden = torch.addmm(bias, x, weights).split([size, _HIDDEN_SIZE], 1)
        encoded = direct + hidden.relu() @ hidden_weights
        fits_none = targets.fits_none[batch]
        vectors = functional.normalize(encoded[~fits_none, :-1])
        loss = _prototype_loss(vectors, targets, batch[~fits_none], layout)
        loss += functional.binary_cross_entropy_with_logits(
            encoded[:, -1], torch.from_numpy(fits_none).float(), reduction="sum"
        )
        optimizer.zero_grad()
        (loss / _USES_PER_BATCH).backward()
        optimizer.step()
        schedule.step()

    folded = weights.detach() / scale[:, None]
    learnt = (folded, bias.detach() - mean @ folded, hidden_weights.detach())
    return Encoder(*(parameter.numpy() for parameter in learnt))


def _batches(words: list[Ids], rng: np.random.Generator) -> list[Ids]:
    """One epoch. A word's uses stay together, unless it has a great many."""
    pieces = [
        piece
        for uses in words
        for piece in np.array_split(rng.permutation(uses), -(-len(uses) // _USES_PER_WORD))
    ]
    order = rng.permutation(len(pieces))
    ends = np.cumsum([len(pieces[piece]) for piece in order])
    cuts = ends[np.flatnonzero(np.diff(ends // _USES_PER_BATCH))]
    return np.split(np.concatenate([pieces[piece] for piece in order]), cuts)


def _prototype_loss(vectors: Tensor, targets: Targets, uses: Ids, layout: Layout) -> Tensor:
    rows = np.unique(targets.row[uses])
    shares = torch.from_numpy(targets.shares[uses][:, rows].toarray())  # (uses, rows)
    members = shares * torch.from_numpy(targets.is_exact[uses, None])
    sums, counts = members.T @ vectors, members.sum(0)
    # Each use is taken out of the sums that it is in.
    products = vectors @ sums.T
    lengths = (sums.square().sum(1) - 2 * members * products + members**2).clamp(min=1e-4).sqrt()
    same_word = torch.from_numpy(targets.word[uses, None] == layout.words.group[rows])
    is_rival = same_word & (counts - members > 0.1)
    logits = (_COSINE_SCALE * (products - members) / lengths).masked_fill(~is_rival, -1e4)
    same_entry = torch.from_numpy(layout.entry[targets.row[uses], None] == layout.entry[rows])
    weights = torch.from_numpy(np.where(targets.is_labelled[uses], 1, _EXAMPLE_WEIGHT)).float()
    probabilities = logits.softmax(1)

    def loss_of(is_right: Tensor) -> Tensor:
        is_right = is_right & is_rival
        return -(weights * is_right.any(1)) @ ((probabilities * is_right).sum(1) + 1e-6).log()

    return loss_of(shares > 0) + _ENTRY_WEIGHT * loss_of(same_entry)
