"""Fits the ranker: a softmax over each spot's candidates, whose log loss also calibrates it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from koelmo.model.arrays import Floats
from koelmo.senses.table.evidence import Candidates
from koelmo.senses.table.groups import Groups
from koelmo.senses.table.parameters import Ranker

_HIDDEN_SIZES = (64, 32)
_STEPS, _SPOTS_PER_BATCH = 2500, 384
_LEARNING_RATE, _WEIGHT_DECAY = 6e-3, 0.2


def fit_ranker(
    of_rows: Floats, of_uses: Floats, candidates: Candidates, is_right: NDArray[np.bool_]
) -> Ranker:
    """A spot may have several right candidates. Their probabilities are then added."""
    first, second = _HIDDEN_SIZES
    from_rows, from_uses = (
        nn.Linear(of_rows.shape[1], first, False),
        nn.Linear(of_uses.shape[1], first),
    )
    rest = nn.Sequential(
        nn.ReLU(), nn.Linear(first, second), nn.ReLU(), nn.Linear(second, 1, False)
    )
    parameters = [*from_rows.parameters(), *from_uses.parameters(), *rest.parameters()]
    optimizer = torch.optim.AdamW(parameters, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _STEPS)
    rng, spots, of_rows = np.random.default_rng(0), candidates.of_spots, of_rows.copy()
    for _ in range(_STEPS):
        chosen = rng.integers(len(spots.sizes), size=_SPOTS_PER_BATCH)
        batch = Groups(spots.sizes[chosen])
        rows, spot = spots.starts[chosen][batch.group] + batch.place, torch.from_numpy(batch.group)
        uses, use = np.unique(candidates.group[rows], return_inverse=True)
        hidden = (
            from_rows(torch.from_numpy(of_rows[rows]))
            + from_uses(torch.from_numpy(of_uses[uses]))[use]
        )
        logits = rest(hidden)[:, 0]
        odds = (logits - torch.from_numpy(batch.max(logits.detach().numpy()))[spot]).exp()
        right = torch.zeros(len(chosen)).index_add(0, spot, odds * torch.from_numpy(is_right[rows]))
        total = torch.zeros(len(chosen)).index_add(0, spot, odds)
        optimizer.zero_grad()
        (total / (right + 1e-9)).log().mean().backward()
        optimizer.step()
        schedule.step()
    *inner, output = (parameter.detach().numpy().T for parameter in parameters)
    return Ranker(*inner, output[:, 0])  # type: ignore[call-arg]
