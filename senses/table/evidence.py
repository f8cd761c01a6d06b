"""The evidence for each definition that a use may have. It is part of the table's format."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from koelmo.model.arrays import Floats, Ids
from koelmo.senses.dictionary.entries import Headword
from koelmo.senses.table.context import STRENGTHS, Keys
from koelmo.senses.table.groups import Groups
from koelmo.senses.table.layout import PARTS_OF_SPEECH, Layout
from koelmo.senses.table.parameters import KEY_WEIGHT_STEP, Classifiers, Definitions
from koelmo.senses.words import uses

_USUAL = {**uses.PARTS_OF_SPEECH, "": ()}
# By Kiwi's tag, and then by the dictionary's part of speech.
_AGREES = np.array([[part in usual for part in PARTS_OF_SPEECH] for usual in _USUAL.values()])
_CLASSES = ("verb", "particle", "ending", "idiom")


class Candidates(Groups):
    """Every row that each use could be. A candidate's `group` is its use."""

    def __init__(self, headwords: Sequence[Headword], spot_sizes: Ids, layout: Layout) -> None:
        """The uses come spot by spot."""
        self.words: Ids = np.fromiter(map(layout.word_of.__getitem__, headwords), np.int64)
        super().__init__(layout.words.sizes[self.words])
        self.layout, self.uses_of_spots = layout, Groups(spot_sizes)
        self.rows: Ids = layout.words.starts[self.words][self.group] + self.place
        self.of_spots = Groups(self.uses_of_spots.sum(self.sizes).astype(np.int64))
        starts_entry = np.flatnonzero(layout.gloss[self.rows] == 0)
        self.of_entries = Groups(np.diff(starts_entry, append=len(self.rows)))
        self.classes = np.array([headword[1] for headword in headwords])


def _classifier_scores(
    candidates: Candidates, vectors: Floats, keys: Keys, classifiers: Classifiers
) -> Floats:
    scores = classifiers.weights.dot(candidates.rows, vectors)
    scores += classifiers.bias[candidates.rows]
    order = np.argsort(keys, axis=None)  # sorted keys are found several times faster
    wanted = keys.ravel()[order]
    first = np.searchsorted(classifiers.keys, wanted)
    matches = Groups(np.searchsorted(classifiers.keys, wanted, "right") - first)
    stored = first[matches.group] + matches.place
    use, column = np.divmod(order[matches.group], keys.shape[1])
    place = classifiers.places[stored]
    fits = place < candidates.sizes[use]  # another word's key can collide with this one's
    added = classifiers.key_weights[stored] * (KEY_WEIGHT_STEP * STRENGTHS)[column]
    total = np.bincount((candidates.starts[use] + place)[fits], added[fits], len(scores))
    scores += total
    return scores


def evidence_of_rows(
    candidates: Candidates, vectors: Floats, keys: Keys, shapes: Floats, known: Definitions
) -> Floats:
    """A row per candidate, from a row per use. The divisors only bring values near 1."""
    layout, rows, use = candidates.layout, candidates.rows, candidates.group
    vectors, counts = vectors[use], known.counts[rows]
    scores = _classifier_scores(candidates, vectors, keys, known.classifiers)
    cosines = known.centres.dot(rows, vectors)
    entries, is_entry = candidates.of_entries, ~layout.is_none[rows]
    agrees = _AGREES[shapes[:, : len(_AGREES)].argmax(1)[use], layout.part_of_speech[rows]]

    def beside_the_best(values: Floats) -> list[Floats]:
        best = candidates.max(np.where(is_entry, values, -np.inf))[use]
        return [values * is_entry, best, (values - best) * is_entry]

    def as_shares(values: Floats, of_entry: Floats) -> list[Floats]:
        total = candidates.sum(values)[use]
        logs = [np.log1p(some) / 3 for some in (values, of_entry, total)]
        return [*logs, values / (total + 1), of_entry / (total + 1)]

    def of_entry(values: Floats) -> Floats:
        return entries.sum(values)[entries.group]

    sizes = entries.sizes[entries.group].astype(np.float32)
    examples = layout.example_count[rows].astype(np.float32)
    columns = [
        is_entry,
        layout.is_standard[rows],
        scores,
        scores[(candidates.starts + candidates.sizes - 1)[use]],  # that of "none of these"
        np.log(candidates.softmax(8 * scores) + 1e-4) / 4,
        *beside_the_best(scores)[1:],
        *beside_the_best(of_entry(scores)),
        *beside_the_best(cosines),
        *beside_the_best(entries.max(cosines)[entries.group]),
        cosines == 0,  # it has no example
        *beside_the_best(agrees.astype(np.float32)),
        *beside_the_best((layout.level[rows] / 3).astype(np.float32)),  # how basic a word it is
        *as_shares(counts, of_entry(counts)),
        *as_shares(examples / sizes, examples)[1::3],
        np.log1p(layout.gloss[rows]) / 2,  # the dictionary lists the main meanings first
        np.log(sizes) / 2,
    ]
    evidence = np.empty((len(columns), len(rows)), np.float32)
    for row, column in zip(evidence, columns, strict=True):
        row[:] = column
    return evidence.T


def evidence_of_uses(
    candidates: Candidates,
    shapes: Floats,
    no_word_logits: Floats,
    other_homographs: NDArray[np.uint8],
) -> Floats:
    """A row per use. A rival is also told how likely Kiwi found its own choice."""
    spots = candidates.uses_of_spots
    columns: list[ArrayLike] = [
        shapes,
        no_word_logits / 4,
        no_word_logits[spots.starts][spots.group] / 4,
        spots.sizes[spots.group] > 1,
        spots.place > 0,
        np.log(candidates.sizes - 1) / 2,
        np.log1p(other_homographs[candidates.words].astype(np.float32)),
        *(candidates.classes == word_class for word_class in _CLASSES),
    ]
    return np.column_stack(columns).astype(np.float32)
