"""Stratified folds that keep each group of near-duplicates together."""

from collections import Counter, defaultdict

import numpy as np

from koelmo.model.arrays import Ids
from koelmo.model.errors import TaskError

Split = tuple[Ids, Ids]  # the indices to fit on, and those to score on


def grouped_folds(groups: Ids, strata: Ids, folds: int) -> list[Split]:
    """Deals the groups out, largest first, each to the fold that has the fewest of its strata."""
    members = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(groups)).tolist():
        members[groups[row]].append(row)
    folds = min(folds, len(members))
    if folds < 2:
        raise TaskError("cross-validation needs two folds or more, and two different texts")
    dealt = [Counter[int]() for _ in range(folds)]
    sizes = [0] * folds
    fold_of = np.empty(len(groups), np.int64)
    for rows in sorted(members.values(), key=lambda rows: (-len(rows), strata[rows[0]])):
        own = strata[rows].tolist()
        fold = min(range(folds), key=lambda f: (sum(dealt[f][s] for s in own), sizes[f]))
        dealt[fold].update(own)
        sizes[fold] += len(rows)
        fold_of[rows] = fold
    return [(np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in range(folds)]


def class_folds(groups: Ids, classes: Ids, folds: int) -> list[Split]:
    """For one class per text. Every fold leaves two classes or more to fit on."""
    splits = grouped_folds(groups, classes, folds)
    if any(len(np.unique(classes[train])) < 2 for train, _ in splits):
        raise TaskError("cross-validation needs two classes that each have two different texts")
    return splits
