"""`koelmo senses build`: a sense table for any model, from the bundled dictionary and labels."""

import logging
import zlib
from pathlib import Path

import numpy as np
import torch

from koelmo.downstream.models import ModelSource, embedder_for, own_copy
from koelmo.downstream.senses.building.labels import labelled_uses
from koelmo.downstream.senses.building.projection import fit_projection
from koelmo.downstream.senses.building.ranker import fit_ranker
from koelmo.downstream.senses.building.word_classifiers import fit_word_classifiers
from koelmo.downstream.senses.dictionary.entries import bundled_dictionary
from koelmo.downstream.senses.table.examples import (
    EncodedExamples,
    dictionary_examples,
    encode,
)
from koelmo.downstream.senses.table.layout import Layout, is_ambiguous
from koelmo.downstream.senses.table.scoring import (
    TAG_GROUPS,
    Candidates,
    compare_with_glosses,
    evidence_for,
)
from koelmo.downstream.senses.table.sense_table import SenseTable, check_writable, write_table
from koelmo.model.arrays import unit_length
from koelmo.model.runtime.device import DeviceChoice

logger = logging.getLogger(__name__)

# The projection is not shown one labelled text in this many. The ranker learns from those alone,
# or it would trust the projection as much as the projection's own examples deserve.
_HELD_OUT_EVERY = 4
_EXAMPLES_PER_CHUNK = 10_000


def build_table(
    out: Path, model: ModelSource = None, *, device: DeviceChoice = "auto", overwrite: bool = False
) -> str:
    """Returns the model's id."""
    check_writable(out, overwrite=overwrite)
    copy, dictionary = own_copy(model), bundled_dictionary()
    ambiguous = [word for word, entries in dictionary.headwords.items() if is_ambiguous(entries)]
    examples = [*labelled_uses(dictionary), *dictionary_examples(dictionary, ambiguous)]
    logger.info("Embedding %s examples", f"{len(examples):,}")
    data = encode(examples, dictionary, embedder_for(copy, device))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        write_table(fit_table(data, Layout(dictionary)), copy, out)
    return copy.manifest.id


def fit_table(data: EncodedExamples, layout: Layout) -> SenseTable:
    examples = data.examples
    word = np.array([layout.rows_of[example.headword].start for example in examples])
    place = np.array([example.entry for example in examples])
    row = word + place
    gloss = np.array([-1 if example.gloss is None else example.gloss for example in examples])
    is_labelled, fits_no_entry = gloss < 0, layout.part_of_speech[row] < 0
    fold = np.array([zlib.crc32(example.text.encode()) for example in examples]) % _HELD_OUT_EVERY
    held_out = np.flatnonzero(is_labelled & (fold == 0))

    # A homograph's classes are its entries. Those of a word with one entry are its glosses.
    is_homograph = layout.classifier_of_row[row] >= 0
    sense = np.where(is_homograph, row, len(layout.entries) + layout.first_gloss[row] + gloss)
    sense[fits_no_entry | (is_labelled & ~is_homograph)] = -1
    no_entry_target = np.where(is_labelled, fits_no_entry, np.nan).astype(np.float32)
    sense[held_out], no_entry_target[held_out] = -1, np.nan
    projection = fit_projection(data.vectors, word, sense, no_entry_target)

    starts = range(0, len(examples), _EXAMPLES_PER_CHUNK)
    chunks = (data.vectors[at : at + _EXAMPLES_PER_CHUNK].astype(np.float32) for at in starts)
    vectors, no_word_logits = map(np.concatenate, zip(*map(projection, chunks), strict=True))
    sums = np.zeros((layout.gloss_counts.sum(), vectors.shape[1]), np.float32)
    np.add.at(sums, (layout.first_gloss[row] + gloss)[~is_labelled], vectors[~is_labelled])
    centres = unit_length(sums)
    classifiers, left_out_scores = fit_word_classifiers(data, vectors, layout)
    tag_group = np.array([TAG_GROUPS[use.tag] for use in data.uses])
    counts = np.zeros((len(layout.entries), max(TAG_GROUPS.values()) + 1), np.float32)
    np.add.at(counts, (row[is_labelled], tag_group[is_labelled]), 1)

    # Each held-out use is scored as if its own label were not in the table.
    candidates = Candidates([data.uses[index] for index in held_out], layout)
    left_out_counts = counts[candidates.rows]
    left_out_counts[candidates.starts + place[held_out], tag_group[held_out]] -= 1
    scores = [left_out_scores.get(index, np.zeros(2)) for index in held_out.tolist()]
    evidence = evidence_for(
        candidates,
        cosines=compare_with_glosses(candidates, vectors[held_out], centres)[0],
        scores=np.concatenate(scores, dtype=np.float32),
        counts=left_out_counts,
        shapes=data.shapes[held_out],
        no_word_logits=no_word_logits[held_out],
    )
    ranker = fit_ranker(evidence, candidates, place[held_out])
    return SenseTable(layout, projection, centres, classifiers, counts, ranker)
