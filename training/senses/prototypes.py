"""Fits `SensePrototypes`: two uses of one sense must lie closer than uses of two senses do.

A prototype is the mean of its sense's contexts. While the other numbers are fitted, a batch's own
uses are left out of those means, so that they learn how far prototypes can be trusted on new text.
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
from koelmo.training.senses.contexts import Contexts, labelled_contexts

logger = logging.getLogger(__name__)

_MIN_USES = 2
_PIECES_PER_STEP = 16
_USES_PER_SENSE_AND_STEP = 4
_USES_PER_STEP = 128  # about; it sets the number of steps, so that a small table changes little
_TEMPERATURE = 0.2
_LEARNING_RATES = {"projection": 3e-4, "sharpness": 0.05, "threshold": 0.003, "pull": 0.01}


def with_prototypes(state: Checkpoint, uses: Sequence[SenseUse]) -> Checkpoint:
    """A piece that `uses` gives no prototypes keeps those that it had."""
    contexts = labelled_contexts(state.network, state.tokenizer, uses)
    senses = {
        piece: kept
        for piece, by_size in contexts.senses_of_piece.items()
        if len(kept := [rows for rows in by_size[:MAX_SENSES] if len(rows) >= _MIN_USES]) > 1
    }
    if not senses:
        raise TrainingError(
            f"--senses: no word has two senses with {_MIN_USES} uses each. Only words that the "
            "tokenizer keeps whole count. The checkpoint is intact, and --resume exports it."
        )
    module = state.network.get_submodule("joint.senses").cpu()
    assert isinstance(module, SensePrototypes)
    if not state.network.config.prototypes:  # or those that it has would no longer match
        _fit(module, contexts, senses, np.random.default_rng(state.history.recipe.seed))

    by_piece = list(module.vectors[1:].split(module.starts.diff().tolist()))
    for piece, kept in senses.items():
        sums = torch.stack([contexts.vectors[rows].sum(0) for rows in kept])
        by_piece[piece] = functional.normalize(module.project(sums))
    module.vectors = torch.cat([module.vectors[:1], *by_piece])
    module.starts = torch.tensor([1, *map(len, by_piece)]).cumsum(0, dtype=torch.int32)
    logger.info("Sense prototypes for %s pieces", f"{len(senses):,}")

    network = BiLM(state.network.config.model_copy(update={"prototypes": len(module.vectors) - 1}))
    network.load_state_dict(state.network.state_dict())
    return replace(state, network=network)


def _fit(
    module: SensePrototypes,
    contexts: Contexts,
    senses: dict[int, list[list[int]]],
    rng: np.random.Generator,
) -> None:
    fitted = {name: module.get_buffer(name).requires_grad_() for name in _LEARNING_RATES}
    optimizer = torch.optim.Adam(
        {"params": fitted[name], "lr": rate} for name, rate in _LEARNING_RATES.items()
    )
    steps = len(contexts.vectors) // _USES_PER_STEP
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, max(steps, 1))
    for _ in range(steps):
        pieces = rng.choice(list(senses), _PIECES_PER_STEP).tolist()
        losses = [
            _piece_loss(module, contexts.vectors, contexts.senses_of_piece[p], len(senses[p]), rng)
            for p in pieces
        ]
        optimizer.zero_grad()
        torch.stack(losses).mean().backward()
        optimizer.step()
        schedule.step()
    for buffer in fitted.values():
        buffer.requires_grad_(False)


def _piece_loss(
    module: SensePrototypes,
    vectors: Tensor,
    senses: list[list[int]],
    prototypes: int,
    rng: np.random.Generator,
) -> Tensor:
    """The first `prototypes` senses have one. Some of the others join as uses that fit none."""
    shuffled = [rng.permutation(rows) for rows in senses[: prototypes + 1]]
    asked = [rows[: np.clip(len(rows) // 2, 2, _USES_PER_SENSE_AND_STEP)] for rows in shuffled]
    rests = [rows[len(own) :] for rows, own in zip(shuffled[:prototypes], asked, strict=False)]
    sums = torch.stack([vectors[rest].sum(0) for rest in rests])
    filled = torch.tensor([len(rest) > 0 for rest in rests])
    plain = functional.normalize(module.project(vectors[np.concatenate(asked)]))
    drawn = module.drawn_to(functional.normalize(module.project(sums)), filled, plain)

    sense = torch.arange(len(asked)).repeat_interleave(torch.tensor(list(map(len, asked))))
    same = sense[:, None] == sense
    # The plain contexts count too, since they are all that a word with no labels gets.
    both = torch.stack([plain, functional.normalize(drawn)])
    scores = both @ both.mT / _TEMPERATURE
    rivals = scores.masked_fill(same, -torch.inf).logsumexp(-1, True) - (~same).sum(1, True).log()
    return functional.softplus(rivals - scores)[:, same.clone().fill_diagonal_(False)].mean()
