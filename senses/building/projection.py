"""Learns the projection from context vectors to sense vectors, as a prototypical network does.

An example must lie nearer to the centre of its own sense's other examples than to the centres of
its word's other senses. One projection serves every word, so it also helps words with no labels.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from koelmo.model.arrays import Ids
from koelmo.senses.table.scoring import Projection

SENSE_SIZE = 192
_EPOCHS = 6
_EXAMPLES_PER_BATCH = 1000
_LEARNING_RATE = 7e-4
_DROPOUT = 0.5
_COSINE_SCALE = 10.0
_PCA_SAMPLE = 20_000


def fit_projection(
    contexts: NDArray[np.float16], words: Ids, senses: Ids, fits_no_entry: NDArray[np.float32]
) -> Projection:
    """`words` and `senses` number each example's group and class; a sense of -1 is left out.

    `fits_no_entry` is 0 or 1 for a labelled use, and NaN for a dictionary example.
    """
    rng = np.random.default_rng(0)
    sample = torch.from_numpy(contexts[rng.permutation(len(contexts))[:_PCA_SAMPLE]]).float()
    mean, scale = sample.mean(0), sample.std(0).mean()
    size = min(SENSE_SIZE, *sample.shape)
    axes = torch.svd_lowrank(sample - mean, size)[2]
    weights = functional.pad(axes, (0, 1)).requires_grad_()
    no_entry_bias = torch.tensor(-2.0, requires_grad=True)

    order = np.flatnonzero((senses >= 0) | ~np.isnan(fits_no_entry))
    order = order[np.argsort(words[order], kind="stable")]
    by_word = np.split(order, np.flatnonzero(np.diff(words[order])) + 1)
    batch_count = min(-(-len(order) // _EXAMPLES_PER_BATCH), len(by_word))
    optimizer = torch.optim.AdamW([weights, no_entry_bias], _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _EPOCHS * batch_count)
    for _ in trange(_EPOCHS, desc="Projection", leave=False, delay=2):
        for some_words in np.array_split(rng.permutation(len(by_word)), batch_count):
            batch = np.concatenate([by_word[word] for word in some_words])
            x = (torch.from_numpy(contexts[batch]).float() - mean) / scale
            projected = (x * (torch.rand_like(x) >= _DROPOUT)) @ weights / (1 - _DROPOUT)
            known = torch.from_numpy(senses[batch] >= 0)
            loss = _prototype_loss(
                functional.normalize(projected[known, :-1]),
                torch.from_numpy(words[batch])[known],
                torch.from_numpy(senses[batch])[known],
            )
            wanted = torch.from_numpy(fits_no_entry[batch])
            loss += functional.binary_cross_entropy_with_logits(
                projected[~wanted.isnan(), -1] + no_entry_bias,
                wanted[~wanted.isnan()],
                reduction="sum",
            )
            optimizer.zero_grad()
            (loss / len(batch)).backward()
            optimizer.step()
            schedule.step()

    folded = weights.detach() / scale
    bias = -mean @ folded
    bias[-1] += no_entry_bias.detach()
    return Projection(folded.numpy(), bias.numpy())


def _prototype_loss(vectors: Tensor, words: Tensor, senses: Tensor) -> Tensor:
    _, sense_of, sizes = senses.unique(return_inverse=True, return_counts=True)
    sums = torch.zeros(len(sizes), vectors.shape[1]).index_add(0, sense_of, vectors)
    cosines = vectors @ functional.normalize(sums).T  # (examples, senses)
    without_itself = functional.normalize(sums[sense_of] - vectors)
    cosines = cosines.scatter(1, sense_of[:, None], (vectors * without_itself).sum(1, keepdim=True))
    word_of_sense = torch.zeros_like(sizes).scatter(0, sense_of, words)
    logits = (_COSINE_SCALE * cosines).masked_fill(words[:, None] != word_of_sense, -torch.inf)
    has_company = sizes[sense_of] > 1
    return functional.cross_entropy(logits[has_company], sense_of[has_company], reduction="sum")
