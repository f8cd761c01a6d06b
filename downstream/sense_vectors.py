"""The vector by which two occurrences of one word are compared."""

import numpy as np

from koelmo.model import Embedding
from koelmo.model.stage import Floats


def sense_vector(embedding: Embedding, start: int, end: int) -> Floats:
    """The directions are summed, so that a clue on the left can match one on the right."""
    forward, backward = np.split(embedding.span(start, end), 2, axis=-1)
    return unit(forward + backward)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
