"""Fits each homograph's own linear classifier, by ridge regression on its few examples.

Ridge regression gives leave-one-out scores in closed form. The ranker learns from those, since
they behave as the scores of new text will.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from koelmo.model.arrays import Floats, Ids
from koelmo.senses.table.examples import EncodedExamples
from koelmo.senses.table.layout import Layout
from koelmo.senses.table.scoring import WordClassifiers

# The prior variances of the weights, and the noise variances of the examples.
_COLLOCATION_VARIANCE, _BIAS_VARIANCE = 0.12, 0.2
_LABEL_NOISE, _DICTIONARY_NOISE = 0.6, 0.8
_SMALLEST_WEIGHT = 0.01  # smaller collocation weights are not worth their bytes


def fit_word_classifiers(
    data: EncodedExamples, vectors: Floats, layout: Layout
) -> tuple[WordClassifiers, dict[int, Floats]]:
    """Also returns, by each example's index, its scores from a fit that left it out."""
    by_word = defaultdict(list)
    for index, example in enumerate(data.examples):
        if len(layout.rows_of[example.headword]) > 2:
            by_word[example.headword].append(index)

    weights = np.zeros((layout.classifier_of_row.max() + 1, vectors.shape[1] + 1), np.float32)
    keys, places, key_weights, left_out = [], [], [], dict[int, Floats]()
    for headword, indices in by_word.items():
        rows, examples = layout.rows_of[headword], [data.examples[i] for i in indices]
        word_keys, present = _as_matrix([data.collocations[i] for i in indices])
        x = np.column_stack([vectors[indices], np.ones(len(indices)), present])
        variances = np.repeat(
            [1, _BIAS_VARIANCE, _COLLOCATION_VARIANCE], [vectors.shape[1], 1, len(word_keys)]
        )
        noise = [_DICTIONARY_NOISE if e.start is None else _LABEL_NOISE for e in examples]
        wanted = np.eye(len(rows))[[example.entry for example in examples]]

        inverse = np.linalg.inv((x * variances) @ x.T + np.diag(noise))
        duals = inverse @ wanted
        left_out.update(zip(indices, wanted - duals / inverse.diagonal()[:, None], strict=True))
        dense, sparse = np.split((x * variances).T @ duals, [weights.shape[1]])
        weights[layout.classifier_of_row[rows]] = dense.T
        key, place = np.nonzero(np.abs(sparse) >= _SMALLEST_WEIGHT)
        keys.append(word_keys[key])
        places.append(place)
        key_weights.append(sparse[key, place])

    order = np.argsort(np.concatenate(keys), kind="stable")
    classifiers = WordClassifiers(
        weights,
        np.concatenate(keys)[order].astype(np.uint32),
        np.concatenate(places)[order].astype(np.uint8),
        np.concatenate(key_weights)[order].astype(np.float32),
    )
    return classifiers, left_out


def _as_matrix(features: Sequence[dict[int, float]]) -> tuple[Ids, Floats]:
    column_of = {key: at for at, key in enumerate({key: None for row in features for key in row})}
    matrix = np.zeros((len(features), len(column_of)), np.float32)
    for row, present in zip(matrix, features, strict=True):
        row[[column_of[key] for key in present]] = list(present.values())
    return np.array(list(column_of)), matrix
