"""The picture that `koelmo compare --plot` saves."""

import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from koelmo.model.arrays import Floats
from koelmo.service.environment import environment_with

# On import, matplotlib makes hidden folders under HOME for its settings and its list of fonts.
with TemporaryDirectory() as folder, environment_with({"MPLCONFIGDIR": folder, **os.environ}):
    from matplotlib import font_manager, ft2font
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)

_LONGEST_LABEL = 40


def save_heat_map(cosines: Floats, sentences: list[str], path: Path) -> None:
    side = min(1.5 + 0.6 * len(sentences), 20)
    figure = Figure((side + 1, side))
    axes = figure.subplots()
    figure.colorbar(axes.imshow(cosines, cmap="Blues", vmax=1), label="cosine")
    middle = (cosines.min() + 1) / 2
    for (row, column), cosine in np.ndenumerate(cosines):
        axes.text(
            column,
            row,
            f"{cosine:.2f}",
            ha="center",
            va="center",
            color="w" if cosine > middle else "k",
        )

    labels = numbers = [str(number) for number in range(1, len(sentences) + 1)]
    if font := _hangul_font():
        labels = [
            f"{text[:_LONGEST_LABEL]}  {n}" for n, text in zip(numbers, sentences, strict=True)
        ]
    else:
        logger.warning("No installed font has Hangul, so the plot gives the sentences' numbers")
    axes.set_xticks(range(len(numbers)), numbers)
    axes.set_yticks(range(len(labels)), labels, family=font, parse_math=False)
    figure.savefig(path, dpi=150, bbox_inches="tight")


def _hangul_font() -> str | None:
    # matplotlib's own Last Resort font claims every character, and draws a box for each.
    fonts = (font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name)
    return next((f.name for f in fonts if ft2font.FT2Font(f.fname).get_char_index(ord("한"))), None)
