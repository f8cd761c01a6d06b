"""Makes every path that a command takes refuse a URL, so that no flag has to ask for it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from typer.core import TyperGroup

from koelmo.cli.flags import as_bad_parameter
from koelmo.formats.urls import refuse_url


class LocalPathsGroup(TyperGroup):
    """Checks the paths of all the commands below it while their arguments are parsed."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _add_check(self)


def _add_check(command: Any) -> None:
    for parameter in command.params:
        parameter.callback = partial(_checked, parameter.callback)
    for subcommand in getattr(command, "commands", {}).values():
        _add_check(subcommand)


def _checked(callback: Callable[..., Any] | None, context: Any, parameter: Any, value: Any) -> Any:
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, Path):
            with as_bad_parameter():
                refuse_url(item)
    return callback(context, parameter, value) if callback else value
