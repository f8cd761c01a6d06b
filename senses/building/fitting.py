"""Fits a sense table's parts in turn, on examples that are already embedded."""

import zlib

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, unit_length
from koelmo.senses.building.projection import fit_projection
from koelmo.senses.building.ranker import fit_ranker
from koelmo.senses.building.word_classifiers import fit_word_classifiers
from koelmo.senses.table.examples import EncodedExamples
from koelmo.senses.table.layout import Groups, Layout
from koelmo.senses.table.scoring import (
    TAG_GROUPS,
    Candidates,
    Glosses,
    compare_with_glosses,
    evidence_for,
)
from koelmo.senses.table.sense_table import SenseTable

# The projection is not shown the held-out examples, and the ranker learns from those alone. It
# would otherwise trust the projection more than new text deserves.
_LABELS_HELD_OUT = 0.2
# Some of the other examples join them. Those cover rare entries as fully as common ones, which
# keeps the ranker from leaning on an entry's frequency when the context is clear.
_EXAMPLES_HELD_OUT, _SHORTEST_HELD_OUT = 0.1, 19  # a share, and characters: whole sentences only

# A gloss's prior counts its labelled uses, plus a few shared out by the dictionary's order, which
# lists a word's main meanings first.
_PRIOR_USES, _PRIOR_DECAY, _PRIOR_WEIGHT = 3.0, 1.3, 0.07
_EXAMPLES_PER_CHUNK = 10_000


class Targets:
    """What the examples say, as arrays with an item per example."""

    def __init__(self, data: EncodedExamples, layout: Layout) -> None:
        examples = data.examples
        self.word = np.array([layout.rows_of[example.headword].start for example in examples])
        self.place = np.array([example.entry for example in examples])
        self.row = self.word + self.place
        gloss = np.array([-1 if example.gloss is None else example.gloss for example in examples])
        self.gloss = np.where(gloss < 0, -1, layout.first_gloss[self.row] + gloss)
        self.tag_group = np.array([TAG_GROUPS[use.tag] for use in data.uses])
        self.is_labelled = np.array([example.start is not None for example in examples])
        self.fits_no_entry = layout.part_of_speech[self.row] < 0
        self.is_homograph = layout.classifier_of_row[self.row] >= 0

        draw = np.array([zlib.crc32(example.text.encode()) for example in examples]) / 2**32
        is_sentence = np.array([len(example.text) >= _SHORTEST_HELD_OUT for example in examples])
        self.is_held_out = np.where(
            self.is_labelled,
            draw < _LABELS_HELD_OUT,
            (draw < _EXAMPLES_HELD_OUT) & is_sentence & self.is_homograph,
        )


def fit_table(data: EncodedExamples, layout: Layout) -> SenseTable:
    targets = Targets(data, layout)
    # A homograph's classes are its entries. Those of a word with one entry are its glosses.
    by_gloss = np.where(targets.gloss < 0, -1, len(layout.entries) + targets.gloss)
    classes = np.where(targets.is_homograph, targets.row, by_gloss)
    classes[targets.fits_no_entry | targets.is_held_out] = -1
    no_entry = np.where(targets.is_labelled & ~targets.is_held_out, targets.fits_no_entry, np.nan)
    projection = fit_projection(data.vectors, targets.word, classes, no_entry.astype(np.float32))

    starts = range(0, len(data.examples), _EXAMPLES_PER_CHUNK)
    chunks = (data.vectors[at : at + _EXAMPLES_PER_CHUNK].astype(np.float32) for at in starts)
    vectors, no_word_logits = map(np.concatenate, zip(*map(projection, chunks), strict=True))
    classifiers, left_out_scores = fit_word_classifiers(data, vectors, layout)
    counts = np.zeros((len(layout.entries), max(TAG_GROUPS.values()) + 1), np.float32)
    np.add.at(counts, (targets.row, targets.tag_group), targets.is_labelled)

    # Each held-out example is scored as if it were not in the table.
    held_out = np.flatnonzero(targets.is_held_out)
    candidates = Candidates([data.uses[index] for index in held_out], layout)
    other_counts = counts[candidates.rows]
    own = (candidates.starts + targets.place[held_out], targets.tag_group[held_out])
    other_counts[own] -= targets.is_labelled[held_out]
    other_glosses = fit_glosses(targets, ~targets.is_held_out, vectors, layout)
    scores = [left_out_scores.get(index, np.zeros(2)) for index in held_out.tolist()]
    evidence = evidence_for(
        candidates,
        cosines=compare_with_glosses(candidates, vectors[held_out], other_glosses)[0],
        scores=np.concatenate(scores, dtype=np.float32),
        counts=other_counts,
        shapes=data.shapes[held_out],
        no_word_logits=no_word_logits[held_out],
    )
    ranker = fit_ranker(evidence, candidates, targets.place[held_out])
    glosses = fit_glosses(targets, np.ones(len(vectors), bool), vectors, layout)
    return SenseTable(layout, projection, glosses, classifiers, counts, ranker)


def fit_glosses(
    targets: Targets, chosen: NDArray[np.bool_], vectors: Floats, layout: Layout
) -> Glosses:
    chosen, by_entry = chosen & (targets.gloss >= 0), Groups(layout.gloss_counts)
    sums = np.zeros((len(by_entry.group), vectors.shape[1]), np.float32)
    np.add.at(sums, targets.gloss[chosen], vectors[chosen])
    by_order = by_entry.softmax((-_PRIOR_DECAY * np.log1p(by_entry.place)).astype(np.float32))
    uses = np.bincount(targets.gloss[chosen & targets.is_labelled], minlength=len(sums))
    priors = _PRIOR_WEIGHT * np.log(uses + _PRIOR_USES * by_order)
    return Glosses(unit_length(sums), priors.astype(np.float32))
