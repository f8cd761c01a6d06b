"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, cast, get_args

import typer
from typer import Argument, Option

from koelmo.formats import rows
from koelmo.model import config, options
from koelmo.model.runtime.device import DeviceChoice

PRECISION_HELP = "int8 is faster and runs on the CPU. Its vectors differ slightly from float32's."

Model = Annotated[Path | None, Option(help="A model folder. The default is the bundled model.")]
Device = Annotated[DeviceChoice, Option(help="auto uses CUDA if it works, and the CPU if not.")]
Precision = Annotated[config.Precision, Option(help=PRECISION_HELP)]
Threads = Annotated[int | None, Option(min=1, help="CPU threads. The default is one per core.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Layer = Annotated[
    str | None, Option(help="A layer's number, top, average or all. The model sets the default.")
]
Merge = Annotated[options.Merge, Option(help="How the two directions are combined.")]

Column = Annotated[
    str | None, Option(help="The column of texts, if it has no usual name such as text or 문장.")
]
Label = Annotated[
    str | None, Option(help="The column of labels, if it has no usual name such as label or 분류.")
]
Format = Annotated[
    rows.Format | None,
    Option("--format", help="The input's format, if its extension does not tell."),
]
Encoding = Annotated[
    str | None, Option(help="The input's encoding, if it is not UTF-8, UTF-16 or CP949.")
]
Sheet = Annotated[str | None, Option(help="The sheet to read, if the workbook has several.")]
NoHeader = Annotated[
    bool, Option("--no-header", help="The table has no header. Its columns are named 1, 2, ...")
]

TaggedFile = Annotated[
    Path, Argument(help="A CoNLL-U file, or a file of tokens with tags such as B-PER.")
]
TagColumn = Annotated[
    str,
    Option(
        help="The column of tags: upos, xpos or deprel in CoNLL-U. In other files, "
        "its name or its number from 1, if it cannot be found automatically."
    ),
]
TokenColumn = Annotated[
    str | None,
    Option(help="The column of tokens, by name or number from 1, if it is not the first."),
]
Tokens = Annotated[
    rows.TokenUnit | None,
    Option(help="What the file's tokens are, which decides where its text has spaces."),
]

LabelledTable = Annotated[Path, Argument(help="A table with a column of texts and one of labels.")]
Texts = Annotated[Path, Argument(help="One text per line, or a table with a column of texts.")]
Task = Annotated[Path, Argument(help="The folder that fit wrote.")]
TaskOut = Annotated[Path, Option(help="The folder to save the task in.")]


@contextmanager
def as_bad_parameter() -> Iterator[None]:
    """For a call whose ValueError can only be about what the user typed."""
    try:
        yield
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def check_unused(path: Path | None, *, overwrite: bool) -> None:
    if path and path.exists() and not overwrite:
        raise typer.BadParameter(f"{path} exists. Pass --overwrite to replace it.")


def parse_layer(layer: str | None) -> options.Layer:
    if layer is None or layer in get_args(options.LayerName):
        return cast(options.Layer, layer)
    if not layer.isdecimal():
        raise typer.BadParameter("it must be a number, top, average or all", param_hint="--layer")
    return int(layer)
