"""Senses that a user shows by a few examples, in a glossary or with `--like`.

The table has no classifier for them. So a use must be more like their examples than like those of
each definition that the word already has, by a margin, since most uses have a known sense.
"""

from collections.abc import Sequence

import numpy as np

from koelmo.model.arrays import Floats

# A logistic regression's, on model-written uses of words in a new sense among their ordinary uses.
_VECTOR_SLOPE, _TOPIC_SLOPE, _KNOWN_SLOPE, _BIAS = 7.2, 9.5, 7.6, -2.8
_LEAST_KNOWN_COSINE = 0.2  # a use that resembles nothing keeps its known sense

Traits = tuple[Floats, Floats]  # a use's sense vector, and its sentence's topic


class OwnSenses:
    """Those of one word."""

    def __init__(self, examples: Sequence[Sequence[Traits]], known: Floats) -> None:
        """`examples` has each sense's, and `known` the centre of each known definition."""
        # A mean cosine, unlike a cosine with the centre, does not favour having more examples.
        self._vectors = np.array([np.mean([v for v, _ in some], axis=0) for some in examples])
        self._topics = np.array([np.mean([t for _, t in some], axis=0) for some in examples])
        self._known = known

    def probabilities(self, traits: Traits, fit: float) -> list[float]:
        """`fit` is the probability that a known entry fits. At 0, these senses are all there is."""
        vector, topic = traits
        likeness = _VECTOR_SLOPE * self._vectors @ vector + _TOPIC_SLOPE * self._topics @ topic
        odds = np.exp(likeness + _BIAS)
        rest = np.exp(_KNOWN_SLOPE * (self._known @ vector).max(initial=_LEAST_KNOWN_COSINE)) * fit
        probabilities: list[float] = (odds / (odds.sum() + rest)).tolist()
        return probabilities
