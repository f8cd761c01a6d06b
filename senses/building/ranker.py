"""Fits the ranker: a softmax over each use's candidates, whose log loss also calibrates it."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from koelmo.model.arrays import Floats, Ids
from koelmo.senses.table.layout import Groups
from koelmo.senses.table.scoring import Ranker

_HIDDEN_SIZE = 64
_STEPS, _USES_PER_BATCH = 1500, 256
_LEARNING_RATE, _WEIGHT_DECAY = 1e-2, 0.2


def fit_ranker(evidence: Floats, candidates: Groups, wanted: Ids) -> Ranker:
    """`wanted` is the place of each use's right candidate."""
    hidden, output = nn.Linear(evidence.shape[1], _HIDDEN_SIZE), nn.Linear(_HIDDEN_SIZE, 1, False)
    optimizer = torch.optim.AdamW(
        [*hidden.parameters(), output.weight], _LEARNING_RATE, weight_decay=_WEIGHT_DECAY
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _STEPS)
    rng = np.random.default_rng(0)
    for _ in range(_STEPS):
        uses = rng.integers(len(wanted), size=_USES_PER_BATCH)
        batch = Groups(candidates.sizes[uses])
        x = torch.from_numpy(evidence[candidates.starts[uses][batch.group] + batch.place])
        logits = torch.full((len(uses), int(batch.sizes.max())), -torch.inf)
        logits[batch.group, batch.place] = output(hidden(x).relu())[:, 0]
        optimizer.zero_grad()
        functional.cross_entropy(logits, torch.from_numpy(wanted[uses])).backward()
        optimizer.step()
        schedule.step()
    return Ranker(*(p.detach().numpy() for p in (hidden.weight.T, hidden.bias, output.weight[0])))
