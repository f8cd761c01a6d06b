"""Perplexity per piece in each direction, under the full softmax, and bits per character."""

from collections.abc import Iterator, Sequence

import numpy as np

from koelmo.evaluation.scores import Score
from koelmo.model import Embedder
from koelmo.model.config import DIRECTIONS
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.bits_per_character import bits_and_characters
from koelmo.model.inspection.language_model import LanguageModel

BITS_PER_CHARACTER = "bits per character"


def perplexity_scores(
    folder: ModelFolder, embedder: Embedder, texts: Sequence[str]
) -> Iterator[Score]:
    model = LanguageModel(folder, embedder)
    by_text = np.array([(*s.sum(1), s.shape[1]) for s in map(model.surprisal, texts) if s.size])
    for index, direction in enumerate(DIRECTIONS):
        totals = by_text[:, [index, -1]]
        yield Score.of(
            f"perplexity {direction}",
            "koelmo",
            "default",
            totals,
            lambda t: np.exp(t[:, 0].sum() / t[:, 1].sum()),
        )
    if len(counted := bits_and_characters(folder, embedder, texts)):
        yield Score.of(
            BITS_PER_CHARACTER,
            "koelmo",
            "default",
            counted,
            lambda t: t[:, 0].sum() / t[:, 1].sum(),
        )
