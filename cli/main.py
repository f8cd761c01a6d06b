"""The `koelmo` command."""

import io
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer

from koelmo.cli.commands import (
    classify,
    compare,
    embed,
    evaluate,
    find,
    generate,
    senses,
    serve,
    tag,
    train,
)
from koelmo.cli.failures import reported
from koelmo.cli.urls import LocalPathsGroup


class _Commands(LocalPathsGroup):
    def invoke(self, ctx: Any) -> Any:
        # Typer would turn a closed pipe into status 1, which `find` uses for "no match".
        with reported():
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    find.find,
    serve.serve,
    embed.embed,
    compare.compare,
    generate.generate,
    train.train,
    train.export,
    train.import_elmo,
    evaluate.evaluate,
):
    app.command()(command)
app.add_typer(senses.senses, name="senses")
app.add_typer(classify.classify, name="classify")
app.add_typer(tag.tag, name="tag")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"koelmo {version('koelmo')}")
        raise typer.Exit


@app.callback()
def _koelmo(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Contextual token vectors for Korean."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Hangul must not crash a non-UTF-8 terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    if not sys.stderr.isatty():  # a log keeps every redraw; tqdm reads this when first imported
        os.environ.setdefault("TQDM_MININTERVAL", "10")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # `evaluate --encoder` uses the Hub
    logger = logging.getLogger("koelmo")
    logger.setLevel(logging.INFO)
    logger.addHandler(_AboveProgressBars())
    with reported():
        app()


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        label = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        tqdm.write(label + self.format(record), file=sys.stderr)
