"""The `koelmo` command."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from koelmo import __version__
from koelmo.cli.failures import reported
from koelmo.cli.local_paths import LocalPathsGroup

_MODULE_OF_COMMAND = {
    "read": "study",
    "vocab": "study",
    "find": "find",
    "serve": "serve",
    "embed": "embed",
    "compare": "compare",
    "generate": "generate",
    "train": "train",
    "export": "train",
    "import-elmo": "train",
    "evaluate": "evaluate",
    "senses": "senses",
    "classify": "classify",
    "tag": "tag",
    "doctor": "doctor",
}


class _Commands(LocalPathsGroup):
    def invoke(self, ctx: Any) -> Any:
        # Typer would turn a closed pipe into status 1, which `find` uses for "no match".
        with reported():
            return super().invoke(ctx)


def create_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """If the arguments begin with a command, the parser has that one alone, which is quicker."""
    app = typer.Typer(
        cls=_Commands,
        callback=_koelmo,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in _MODULE_OF_COMMAND.keys() & arguments[:1] or _MODULE_OF_COMMAND:
        module = import_module(f"koelmo.cli.commands.{_MODULE_OF_COMMAND[name]}")
        command = getattr(module, name.replace("-", "_"))
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"koelmo {__version__}")
        raise typer.Exit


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
    if "://" in os.environ.get("KOELMO_PORT", ""):
        del os.environ["KOELMO_PORT"]  # Kubernetes sets it to the URL of a Service named koelmo
    logger = logging.getLogger("koelmo")
    logger.setLevel(logging.INFO)
    logger.addHandler(_AboveProgressBars())
    with reported():
        create_app(sys.argv[1:])()


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        label = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        tqdm.write(label + self.format(record), file=sys.stderr)
