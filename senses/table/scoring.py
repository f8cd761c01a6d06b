"""The steps from a use's features to a logit for each of its word's entries.

1. A learnt projection turns the context vector into a short sense vector.
2. Each entry gets evidence: the sense vector's cosine with the centres of the entry's examples,
   the score of the word's own linear classifier, how common the entry is, and whether its part of
   speech and its hanja agree with the use.
3. A small network, the ranker, turns that evidence into a logit. All words share it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Ids, unit_length
from koelmo.senses.table.layout import PARTS_OF_SPEECH, Groups, Layout
from koelmo.senses.words.uses import Use

# Kiwi's tags: a common, proper or bound noun (NNG, NNP, NNB), a verb (VV), an adjective (VA, VCN)
# and an auxiliary (VX). The tag says much about the entry, so labelled uses are counted apart for
# each group. A headword is either a noun or a verb, so the two kinds can share the numbers.
TAG_GROUPS = {"NNG": 0, "VV": 0, "NNP": 1, "VA": 1, "VCN": 1, "NNB": 2, "VX": 2}
_USUAL_PART_OF_SPEECH = {
    "NNG": ["명사"],
    "NNP": ["명사"],
    "NNB": ["의존 명사"],
    "VV": ["동사"],
    "VA": ["형용사"],
    "VCN": ["형용사"],
    "VX": ["보조 동사", "보조 형용사"],
}
# By an entry's part of speech. The last item, index -1, is for "none of these".
_AGREES = {
    tag: [part in usual for part in PARTS_OF_SPEECH] + [False]
    for tag, usual in _USUAL_PART_OF_SPEECH.items()
}


@dataclass(frozen=True)
class Projection:
    weights: Floats  # (context size, sense size + 1)
    bias: Floats

    def __call__(self, contexts: Floats) -> tuple[Floats, Floats]:
        """Unit-length sense vectors, and for each a logit that it is part of a name or a typo."""
        projected = contexts @ self.weights + self.bias
        return unit_length(projected[:, :-1]), projected[:, -1]


@dataclass(frozen=True)
class Glosses:
    centres: Floats  # (glosses, sense size): the mean direction of each one's examples
    priors: Floats  # (glosses,): how common each is within its entry, as a bonus to its cosine


@dataclass(frozen=True)
class WordClassifiers:
    """One linear classifier per homograph, over the sense vector and the collocations."""

    weights: Floats  # (classifier rows, sense size + 1), the last column being the bias
    collocation_keys: NDArray[np.uint32]  # sorted; a key repeats for each entry that it bears on
    collocation_places: NDArray[np.uint8]  # that entry's place among its word's
    collocation_weights: Floats


@dataclass(frozen=True)
class Ranker:
    hidden_weights: Floats  # (evidence size, hidden size)
    hidden_bias: Floats
    output_weights: Floats

    def __call__(self, evidence: Floats) -> Floats:
        return (
            np.maximum(evidence @ self.hidden_weights + self.hidden_bias, 0) @ self.output_weights
        )


class Candidates(Groups):
    """Every row that each use could be: its word's entries, and then "none of these".

    For each candidate, `group` is the index of its use, and `place` its position among that use's.
    """

    def __init__(self, uses: Sequence[Use], layout: Layout) -> None:
        ranges = [layout.rows_of[use.headword] for use in uses]
        super().__init__(np.array(list(map(len, ranges))))
        self.uses, self.layout = uses, layout
        self.rows: Ids = np.array([rows.start for rows in ranges])[self.group] + self.place
        self.tag_groups: Ids = np.array([TAG_GROUPS[use.tag] for use in uses])[self.group]


def compare_with_glosses(
    candidates: Candidates, vectors: Floats, table: Glosses
) -> tuple[Floats, Ids]:
    """Each candidate's cosines (with its nearest gloss, its glosses' mean), and its best gloss."""
    layout, rows = candidates.layout, candidates.rows
    glosses = Groups(layout.gloss_counts[rows])
    index = layout.first_gloss[rows][glosses.group] + glosses.place
    own_centres = table.centres[index]
    cosines = np.einsum("gd,gd->g", own_centres, vectors[candidates.group[glosses.group]])
    best = np.zeros(len(rows), np.int64)
    ranked = cosines + table.priors[index]
    is_best = ranked == glosses.max(ranked)[glosses.group]
    best[glosses.group[is_best]] = glosses.place[is_best]
    mean = glosses.sum(cosines) / np.maximum(glosses.sizes, 1)
    return np.column_stack([glosses.max(cosines), mean]).astype(np.float32), best


def classifier_scores(
    candidates: Candidates,
    vectors: Floats,
    collocations: Sequence[dict[int, float]],
    classifiers: WordClassifiers,
) -> Floats:
    """0 for a word with one entry, which has no classifier."""
    index = candidates.layout.classifier_of_row[candidates.rows]
    weights, scores = classifiers.weights[index[index >= 0]], np.zeros(len(index), np.float32)
    own_vectors = vectors[candidates.group[index >= 0]]
    scores[index >= 0] = np.einsum("cd,cd->c", weights[:, :-1], own_vectors) + weights[:, -1]

    keys = np.fromiter(chain.from_iterable(collocations), np.uint32)
    strengths = np.fromiter(chain.from_iterable(c.values() for c in collocations), np.float32)
    first = np.searchsorted(classifiers.collocation_keys, keys)
    matches = Groups(np.searchsorted(classifiers.collocation_keys, keys, "right") - first)
    stored = first[matches.group] + matches.place
    use_of_key = Groups(np.array(list(map(len, collocations)))).group
    use = use_of_key[matches.group]
    place = classifiers.collocation_places[stored]
    fits = place < candidates.sizes[use]  # another word's key can collide with this one's
    added = classifiers.collocation_weights[stored] * strengths[matches.group]
    np.add.at(scores, (candidates.starts[use] + place)[fits], added[fits])
    return scores


def evidence_for(
    candidates: Candidates,
    *,
    cosines: Floats,
    scores: Floats,
    counts: Floats,
    shapes: Floats,
    no_word_logits: Floats,
) -> Floats:
    """The ranker's input, a row per candidate. The divisors only bring values near 1.

    `counts` is (candidates, tag groups). `shapes` and `no_word_logits` have a row per use.
    """
    layout, rows, use = candidates.layout, candidates.rows, candidates.group
    is_entry = layout.part_of_speech[rows] >= 0
    agrees = np.array([_AGREES[u.tag] for u in candidates.uses])[use, layout.part_of_speech[rows]]
    hanja = np.zeros(len(rows), np.float32)  # 1 if a compound confirms the entry, -1 if not
    for at in np.flatnonzero(np.array([bool(u.origins) for u in candidates.uses])[use] & is_entry):
        entry = layout.entries[rows[at]]
        hanja[at] = 1 if entry and candidates.uses[use[at]].origins & set(entry.origins) else -1

    def beside_the_best(values: Floats) -> list[Floats]:
        best = candidates.max(np.where(is_entry, values, -np.inf))[use]
        return [values, best, (values - best) * is_entry]

    def as_shares(values: Floats) -> list[Floats]:
        total = candidates.sum(values)[use]
        return [np.log1p(values) / 3, np.log1p(total) / 3, values / (total + 1)]

    columns = [
        is_entry,
        agrees,
        candidates.max(agrees.astype(np.float32))[use],
        candidates.sizes[use] > 2,  # the word is a homograph
        layout.gloss_counts[rows - candidates.place] > 0,  # it has centres, and so cosines
        *beside_the_best(hanja),
        *beside_the_best(scores),
        scores[(candidates.starts + candidates.sizes - 1)[use]],  # the score of "none of these"
        *beside_the_best(cosines[:, 0]),
        *beside_the_best(cosines[:, 1]),
        *beside_the_best((layout.level[rows] / 3).astype(np.float32)),  # how basic a word it is
        *as_shares(layout.example_count[rows].astype(np.float32)),
        *as_shares(counts[np.arange(len(rows)), candidates.tag_groups]),
        *as_shares(counts.sum(1)),
    ]
    # These describe the use, and so bear only on whether any entry fits it.
    of_the_use = np.column_stack([shapes, no_word_logits / 4])[use] * ~is_entry[:, None]
    return np.hstack([np.column_stack(columns), of_the_use], dtype=np.float32)
