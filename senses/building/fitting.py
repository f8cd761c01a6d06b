"""Fits a sense table's parts in turn, on examples that are already embedded."""

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Ids, unit_length
from koelmo.senses.building.encoder import fit_encoder
from koelmo.senses.building.encoding import EncodedExamples
from koelmo.senses.building.ranker import fit_ranker
from koelmo.senses.building.targets import Targets
from koelmo.senses.building.word_classifiers import fit_word_classifiers
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.table.evidence import Candidates, evidence_of_rows, evidence_of_uses
from koelmo.senses.table.layout import Layout
from koelmo.senses.table.parameters import Definitions, Parameters, Quantised

# The ranker learns from uses that the other parts were not fitted to, or it would trust them more
# than new text deserves. A few examples join the labelled uses. They cover rare entries as fully as
# common ones, which keeps it from leaning on frequency when the context is clear.
_LABELS_HELD_OUT, _EXAMPLES_HELD_OUT = 0.2, 0.025
_CENTRE_LEVELS = 7
_USES_PER_CHUNK = 10_000


def fit_table(data: EncodedExamples, dictionary: Dictionary) -> Parameters:
    layout = Layout(dictionary)
    targets = Targets(data, layout)
    share = np.where(targets.is_labelled, _LABELS_HELD_OUT * targets.is_random, _EXAMPLES_HELD_OUT)
    held_out, rest = np.flatnonzero(targets.draw < share), np.flatnonzero(targets.draw >= share)
    encoder = fit_encoder(data.vectors, targets, rest, layout)
    chunks = np.array_split(data.vectors, -(-len(data.vectors) // _USES_PER_CHUNK))
    encoded = (encoder(chunk.astype(np.float32)) for chunk in chunks)
    vectors, no_word_logits = map(np.concatenate, zip(*encoded, strict=True))

    def definitions_from(uses: Ids) -> Definitions:
        classifiers = fit_word_classifiers(vectors, data.keys, targets, uses, layout)
        exact, drawn = uses[targets.is_exact[uses]], uses[targets.is_random[uses]]
        centres = unit_length(targets.shares[exact].T @ vectors[exact]) * ~layout.is_none[:, None]
        return Definitions(
            Quantised.of(centres, _CENTRE_LEVELS), _counts(targets, drawn), classifiers
        )

    spot_sizes = np.unique(targets.spots.group[held_out], return_counts=True)[1]
    candidates = Candidates([targets.headwords[use] for use in held_out], spot_sizes, layout)
    shapes, others = data.shapes[held_out], _other_homographs(dictionary)
    of_rows = evidence_of_rows(
        candidates, vectors[held_out], data.keys[held_out], shapes, definitions_from(rest)
    )
    of_uses = evidence_of_uses(candidates, shapes, no_word_logits[held_out], others)
    # "None of these" is right for a rival that lost, but not for the spot where another won.
    fits = targets.shares[held_out[candidates.group], candidates.rows] > 0
    is_entry, spots = ~layout.is_none[candidates.rows], candidates.of_spots
    is_right = fits & (is_entry | (spots.sum(fits & is_entry) == 0)[spots.group])
    ranker = fit_ranker(of_rows, of_uses, candidates, is_right)
    return Parameters(encoder, definitions_from(np.arange(len(vectors))), others, ranker)


def _counts(targets: Targets, uses: Ids) -> Floats:
    """A use that names only its entry is shared out as the entry's other uses are."""
    exact, vague = (targets.shares[uses[targets.is_exact[uses] == kind]] for kind in (True, False))
    counts = exact.sum(0)
    shares = vague * (counts + 0.3)
    total: Floats = (counts + (1 / shares.sum(1)) @ shares).astype(np.float32)
    return total


def _other_homographs(dictionary: Dictionary) -> NDArray[np.uint8]:
    standard = dictionary.standard
    more = [
        len(standard.entries_of(word)) - len(entries) if standard else 0
        for word, entries in dictionary.headwords.items()
    ]
    return np.clip(more, 0, 255).astype(np.uint8)
