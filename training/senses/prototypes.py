"""Fits `SensePrototypes`: two uses of one sense must lie closer than uses of two senses do.

A prototype is the mean of its sense's contexts, less most of what the term's senses share. While
the projection is fitted, a batch's own uses are left out of those means, as new text would be.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from koelmo.formats.sense_uses import SenseUse
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.sense_prototypes import MAX_SENSES, SensePrototypes
from koelmo.training.errors import TrainingError
from koelmo.training.loop.checkpoint import Checkpoint
from koelmo.training.senses.contexts import MIN_USES, Contexts, labelled_contexts

logger = logging.getLogger(__name__)

_TERMS_PER_STEP = 16
_USES_PER_SENSE_AND_STEP = 4
_USES_PER_STEP = 128  # about; it sets the number of steps, so that a small table changes little
_TEMPERATURE = 0.2
_SHARED_PART_REMOVED = 0.9
_LEARNING_RATE = 3e-4


def with_prototypes(
    state: Checkpoint, uses: Sequence[SenseUse], *, anew: bool = False
) -> Checkpoint:
    """A term that `uses` gives no prototypes keeps its old ones, unless all are made `anew`."""
    contexts = labelled_contexts(state.network, state.tokenizer, uses)
    if not contexts.senses_of_term:
        raise TrainingError(
            f"--senses: no word has two senses with {MIN_USES} uses each. "
            "The checkpoint is intact, and --resume exports it."
        )
    config, module = state.network.config, state.network.get_submodule("joint.senses").cpu()
    assert isinstance(module, SensePrototypes)
    by_key = dict.fromkeys(range(config.pieces), module.vectors[:0])
    if config.prototypes and not anew:  # after another fit, these would no longer match
        had = module.vectors[1:].split(module.starts.diff().tolist())
        by_key = dict(zip(module.keys().tolist(), had, strict=True))
    else:
        _fit(module, contexts, np.random.default_rng(state.history.recipe.seed))
    for key, senses in contexts.senses_of_term.items():
        sums = torch.stack([contexts.vectors[rows].sum(0) for rows in senses[:MAX_SENSES]])
        by_key[key] = _prototypes(module, sums)
    logger.info("Sense prototypes for %s terms", f"{len(contexts.senses_of_term):,}")

    keys = sorted(by_key)
    module.vectors = torch.cat([module.vectors[:1], *(by_key[key] for key in keys)])
    module.starts = torch.tensor([1, *(len(by_key[key]) for key in keys)]).cumsum(0).int()
    bigrams = torch.tensor(keys[config.pieces :], dtype=torch.long)
    module.register_buffer("bigrams", bigrams, persistent=len(bigrams) > 0)
    sizes = {"prototypes": len(module.vectors) - 1, "prototype_bigrams": len(bigrams)}
    network = BiLM(config.model_copy(update=sizes))
    network.load_state_dict(state.network.state_dict())
    return replace(state, network=network)


def _prototypes(module: SensePrototypes, sums: Tensor) -> Tensor:
    """From the sum of each sense's contexts, which is zeros for a sense that has none."""
    means = functional.normalize(module.project(sums))
    shared = means.sum(0) / sums.any(1).sum().clamp(min=1)
    return functional.normalize(means - _SHARED_PART_REMOVED * shared)


def _fit(module: SensePrototypes, contexts: Contexts, rng: np.random.Generator) -> None:
    """Only the projection: this loss would weaken the pull, which costs on held-out uses."""
    optimizer = torch.optim.Adam([module.projection.requires_grad_()], _LEARNING_RATE)
    steps = len(contexts.vectors) // _USES_PER_STEP
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, max(steps, 1))
    for _ in range(steps):
        keys = rng.choice(list(contexts.senses_of_term), _TERMS_PER_STEP).tolist()
        losses = [_loss(module, contexts, key, rng) for key in keys]
        optimizer.zero_grad()
        torch.stack(losses).mean().backward()
        optimizer.step()
        schedule.step()
    module.projection.requires_grad_(False)


def _loss(
    module: SensePrototypes, contexts: Contexts, key: int, rng: np.random.Generator
) -> Tensor:
    """Of one term. A stray use joins in, as a sense with no use left for a prototype."""
    vectors, strays = contexts.vectors, contexts.strays_of_term.get(key)
    shuffled = [rng.permutation(rows) for rows in contexts.senses_of_term[key][:MAX_SENSES]]
    shuffled += [rng.choice(strays, 1)] if strays else []
    asked = [rows[: np.clip(len(rows) // 2, 2, _USES_PER_SENSE_AND_STEP)] for rows in shuffled]
    rests = [rows[len(own) :] for rows, own in zip(shuffled, asked, strict=True)]
    sums = torch.stack([vectors[rest].sum(0) for rest in rests])
    filled = torch.tensor([len(rest) > 0 for rest in rests])
    plain = functional.normalize(module.project(vectors[np.concatenate(asked)]))
    drawn = module.drawn_to(_prototypes(module, sums), filled, plain)

    sense = torch.arange(len(asked)).repeat_interleave(torch.tensor(list(map(len, asked))))
    same = sense[:, None] == sense
    # The plain contexts count too, since they are all that a word with no labels gets.
    both = torch.stack([plain, functional.normalize(drawn)])
    scores = both @ both.mT / _TEMPERATURE
    rivals = scores.masked_fill(same, -torch.inf).logsumexp(-1, True) - (~same).sum(1, True).log()
    return functional.softplus(rivals - scores)[:, same.clone().fill_diagonal_(False)].mean()
