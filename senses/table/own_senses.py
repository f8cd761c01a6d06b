"""Senses that a user shows by a few examples, in a glossary or with `--like`.

The table has no classifier for them. So a use must be more like their examples than like those of
each definition that the word already has, by a margin, since most uses have a known sense.
"""

import numpy as np

from koelmo.model.arrays import Floats

# A logistic regression's. Its cases were model-written uses of 32 words in a sense that no entry
# has, among those words' held-out ordinary uses.
_OWN_SLOPE, _KNOWN_SLOPE, _OVERLAP_SLOPE, _BIAS = 15.1, 12.4, 4.3, 1.7
_LEAST_KNOWN_COSINE = 0.35  # a use that resembles nothing keeps its known sense


class OwnSenses:
    """Those of one word."""

    def __init__(self, examples: list[Floats], known: Floats) -> None:
        """`examples` has each sense's vectors, and `known` the centre of each known definition."""
        # A mean cosine, unlike a cosine with the centre, does not favour having more examples.
        self._means = np.array([vectors.mean(0) for vectors in examples])
        self._known = known
        # Examples that resemble a known definition's are weak evidence against it.
        self._biases = _BIAS - _OVERLAP_SLOPE * (self._means @ known.T).max(1, initial=0)

    def probabilities(self, vector: Floats, fit: float) -> list[float]:
        """`fit` is the probability that a known entry fits. At 0, these senses are all there is."""
        odds = np.exp(_OWN_SLOPE * (self._means @ vector) + self._biases)
        rest = np.exp(_KNOWN_SLOPE * (self._known @ vector).max(initial=_LEAST_KNOWN_COSINE)) * fit
        probabilities: list[float] = (odds / (odds.sum() + rest)).tolist()
        return probabilities
