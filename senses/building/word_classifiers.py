"""Fits each word's own linear classifier, by ridge regression on its examples.

Many examples name only an entry. So one regression shares each example out evenly over its entry's
definitions, and a second, on those that name a definition, learns what is left.
"""

import numpy as np

from koelmo.model.arrays import Floats, Ids
from koelmo.senses.building.targets import Targets
from koelmo.senses.table.context import STRENGTHS, Keys
from koelmo.senses.table.layout import Layout
from koelmo.senses.table.parameters import KEY_WEIGHT_STEP, Classifiers, Quantised

# The prior variances of the weights, beside 1 for the sense vector's. The examples that were not
# drawn at random share a bias, which is then dropped: they say nothing of how common a sense is.
_KEY_VARIANCE, _BIAS_VARIANCE, _UNDRAWN_BIAS_VARIANCE = 0.1, 0.2, 0.2
_LABEL_NOISE, _EXAMPLE_NOISE = 0.5, 0.9
_WEIGHT_LEVELS = 15
_KEY_WEIGHTS_KEPT = 2_600_000  # to fit the package


def fit_word_classifiers(
    vectors: Floats, keys: Keys, targets: Targets, uses: Ids, layout: Layout
) -> Classifiers:
    weights = np.zeros((len(layout.gloss), vectors.shape[1]), np.float32)
    bias, found = np.zeros(len(weights), np.float32), []
    for its in targets.by_word(uses):
        rows, is_labelled = layout.rows_of(targets.headwords[its[0]]), targets.is_labelled[its]
        if len(rows) == 2 and not (is_labelled | targets.fits_none[its]).any():
            continue
        span, is_undrawn = slice(rows.start, rows.stop), ~targets.is_random[its]
        its_keys, column, seen = np.unique(keys[its], return_inverse=True, return_counts=True)
        present = np.zeros((len(its), len(its_keys)), np.float32)
        present[np.arange(len(its))[:, None], column] = STRENGTHS * (keys[its] > 0)
        kernel = vectors[its] @ vectors[its].T + _KEY_VARIANCE * (present @ present.T)
        kernel += _BIAS_VARIANCE + _UNDRAWN_BIAS_VARIANCE * np.outer(is_undrawn, is_undrawn)
        kernel += np.diag(np.where(is_labelled, _LABEL_NOISE, _EXAMPLE_NOISE))

        wanted = targets.shares[its][:, span].toarray()
        same_entry = layout.entry[span, None] == layout.entry[span]
        evenly = wanted @ (same_entry / same_entry.sum(0)).astype(np.float32)
        duals, exact = np.linalg.solve(kernel, evenly), np.flatnonzero(targets.is_exact[its])
        duals[exact] += np.linalg.solve(kernel[np.ix_(exact, exact)], (wanted - evenly)[exact])

        weights[span], bias[span] = duals.T @ vectors[its], _BIAS_VARIANCE * duals.sum(0)
        steps = (_KEY_VARIANCE / KEY_WEIGHT_STEP * (present.T @ duals)).round().clip(-127, 127)
        key, place = np.nonzero(steps)
        # A weight is worth more bytes where its key, and its word, will be met more often.
        worth = np.abs(steps[key, place]) * np.sqrt(seen[key]) * (1 + is_labelled.sum()) ** 0.25
        found.append(
            (its_keys[key], place.astype(np.uint8), steps[key, place].astype(np.int8), worth)
        )

    all_keys, places, key_weights, worth = map(np.concatenate, zip(*found, strict=True))
    kept = np.argsort(worth, kind="stable")[-_KEY_WEIGHTS_KEPT:]
    kept = kept[np.lexsort((places[kept], all_keys[kept]))]
    quantised = Quantised.of(weights, _WEIGHT_LEVELS)
    return Classifiers(quantised, bias, all_keys[kept], places[kept], key_weights[kept])
