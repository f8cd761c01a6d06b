"""The options that choose what a model is scored on. `evaluate` and `train` share them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

Pair = tuple[Path, Path] | None

Only = Annotated[
    list[str] | None,
    Option(
        metavar="SETS",
        help="Score only these of the folder's sets, separated by commas: homonyms, ynat, beep, "
        "nsmc, ner, pos, korsts, senses, reading.",
    ),
]
Skip = Annotated[
    list[str] | None, Option(metavar="SETS", help="Leave these sets out. ner is the slowest.")
]
HomonymTable = Annotated[
    Path | None, Option(help="Score homonyms on a table of word, sense, text, start, end.")
]
LabelledTables = Annotated[
    Pair, Option(metavar="TRAIN TEST", help="Score classification on two labelled tables.")
]


def set_names(given: Iterable[str] | None) -> list[str]:
    """The flag may be repeated, and may list several names."""
    return [name for names in given or () for name in names.lower().replace(",", " ").split()]
