"""Perplexity per piece in each direction, under the full softmax, and bits per character."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from koelmo.evaluation.scores import Score, ratio
from koelmo.formats.tables import text_lines
from koelmo.model import Embedder
from koelmo.model.config import DIRECTIONS
from koelmo.model.errors import TaskError
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.bits_per_character import bits_and_characters
from koelmo.model.inspection.language_model import LanguageModel

BITS_PER_CHARACTER = "bits per character"


def perplexity_scores(folder: ModelFolder, embedder: Embedder, path: Path) -> Iterator[Score]:
    if not (texts := list(filter(str.strip, text_lines(path)))):
        raise TaskError(f"{path}: holds no text")
    model = LanguageModel(folder, embedder)
    by_text = np.array([(*s.sum(1), s.shape[1]) for s in map(model.surprisal, texts) if s.size])
    for index, direction in enumerate(DIRECTIONS):
        measure, totals = f"perplexity {direction}", by_text[:, [index, -1]]
        yield Score.of(measure, "koelmo", "default", totals, lambda t: np.exp(ratio(t)))
    if len(counted := bits_and_characters(folder, embedder, texts)):
        yield Score.of(BITS_PER_CHARACTER, "koelmo", "default", counted, ratio)
