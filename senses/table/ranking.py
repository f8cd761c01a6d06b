"""Applies a sense table to uses in text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from koelmo.model.arrays import Floats
from koelmo.senses.dictionary.entries import Entry
from koelmo.senses.table.features import Passage, collocations
from koelmo.senses.table.scoring import (
    Candidates,
    classifier_scores,
    compare_with_glosses,
    evidence_for,
)
from koelmo.senses.table.sense_table import SenseTable


class ScoredEntry(NamedTuple):
    """One entry that a use may belong to."""

    probability: float  # a use's add up to less than 1: the rest is that none fits
    entry: Entry
    gloss: str


def score_entries(
    passages: Sequence[Passage],
    table: SenseTable,
    vectors: Floats,
    no_word_logits: Floats,
    shapes: Floats,
) -> list[list[ScoredEntry]]:
    """For all the passages' uses in order, a score per entry, in the dictionary's order."""
    layout = table.layout
    candidates = Candidates([use for passage in passages for use in passage.uses], layout)
    around = [
        collocations(use, passage.morphemes) if len(layout.rows_of[use.headword]) > 2 else {}
        for passage in passages
        for use in passage.uses
    ]
    cosines, glosses = compare_with_glosses(candidates, vectors, table.glosses)
    evidence = evidence_for(
        candidates,
        cosines=cosines,
        scores=classifier_scores(candidates, vectors, around, table.classifiers),
        counts=table.counts[candidates.rows],
        shapes=shapes,
        no_word_logits=no_word_logits,
    )
    probabilities = candidates.softmax(table.ranker(evidence)).astype(np.float64)

    scored: list[list[ScoredEntry]] = [[] for _ in candidates.uses]
    columns = (candidates.group, candidates.rows, probabilities, glosses)
    for use, row, probability, gloss in zip(*(column.tolist() for column in columns), strict=True):
        if entry := layout.entries[row]:
            scored[use].append(ScoredEntry(probability, entry, entry.glosses[gloss]))
    return scored
