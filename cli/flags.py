"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer
from typer import Argument, Option

from koelmo.formats import rows
from koelmo.model import config, options
from koelmo.model.runtime.device import DeviceChoice

Model = Annotated[Path | None, Option(help="A model folder. The default is the bundled model.")]
Device = Annotated[DeviceChoice, Option(help="auto uses CUDA if it works, and the CPU if not.")]
Precision = Annotated[
    config.Precision, Option(help="int8 is faster and runs on the CPU. Vectors differ slightly.")
]
Threads = Annotated[int | None, Option(min=1, help="CPU threads. The default is one per core.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Layer = Annotated[
    str | None, Option(help="A layer's number, top, average or all. The model sets the default.")
]
Merge = Annotated[options.Merge, Option(help="How the two directions are combined.")]
Glossary = Annotated[Path | None, Option(help="A table of your own words and senses.")]
SenseTable = Annotated[Path | None, Option(help="A sense table's folder, if not the bundled one.")]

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

LabelledTable = Annotated[Path, Argument(help="A table with a column of texts and one of labels.")]
Texts = Annotated[Path, Argument(help="One text per line, or a table with a column of texts.")]
Task = Annotated[Path, Argument(help="The folder that fit wrote.")]


@dataclass(frozen=True, kw_only=True)
class TableFlags:
    column: Column = None
    input_format: Format = None
    encoding: Encoding = None
    sheet: Sheet = None
    no_header: NoHeader = False

    @property
    def reading(self) -> rows.Reading:
        return rows.Reading(self.input_format, self.encoding, not self.no_header, self.sheet)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass of flags. Typer is shown each field as a flag of its own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def expanded(**given: Any) -> None:
        values = {name: {field: given.pop(field) for field in fields[name]} for name in groups}
        command(**given, **{name: group(**values[name]) for name, group in groups.items()})

    shown = [p for name in own for p in (fields[name].values() if name in groups else [own[name]])]
    expanded.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in shown])  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return expanded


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
