"""`koelmo serve`."""

import os
import re
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from koelmo.cli import flags
from koelmo.formats.urls import refuse_url
from koelmo.service.http.settings import Limits, Settings

_TASK_NAME = r"\w[\w.-]*"


def _flag(name: str, text: str, **more: Any) -> Any:
    return typer.Option(
        f"--{name}", envvar=f"KOELMO_{name.upper().replace('-', '_')}", help=text, **more
    )


def _flags_of(settings: type[BaseModel]) -> Any:
    fields = [
        (name, Annotated[f.annotation, _flag(name.replace("_", "-"), f.description)], f.default)
        for name, f in settings.model_fields.items()
        if f.description
    ]
    return make_dataclass(f"{settings.__name__}Flags", fields)


@flags.grouped
def serve(
    task: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FOLDER",
            help="Serve a saved task at /v1/tasks/NAME. Repeat the flag for more tasks, or list "
            "them in KOELMO_TASK, separated by spaces.",
        ),
    ] = None,
    host: Annotated[
        str, _flag("host", "The address to listen on. 0.0.0.0 accepts other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, _flag("port", "The port to listen on.", min=0, max=65535)] = 8000,
    cors_origins: Annotated[
        str, _flag("cors-origins", "Origins that browsers may call from, separated by commas.")
    ] = "",
    *,
    given: _flags_of(Settings),  # type: ignore[valid-type]
    limits: _flags_of(Limits),  # type: ignore[valid-type]
) -> None:
    """Serve word senses, vectors and saved tasks over HTTP."""
    chosen = vars(given)
    # The parser takes an empty variable for an unset one, but that is how a missing secret looks.
    key = os.environ.get("KOELMO_API_KEY") if chosen["api_key"] is None else chosen["api_key"]
    if key is not None and not key.strip():
        raise typer.BadParameter("it is blank", param_hint="--api-key or KOELMO_API_KEY")
    settings = Settings(
        **chosen | {"api_key": key and key.strip()},
        tasks=_named_folders(task or _tasks_in_environment()),
        cors_origins=cors_origins.replace(",", " ").split(),
        limits=Limits(**vars(limits)),
    )
    from koelmo.service.http import server  # imported late, so that --help stays quick

    server.serve(settings, host, port)


def _tasks_in_environment() -> list[str]:
    """Splits only before a `NAME=`. The flag parser would also split a folder at its spaces."""
    listed = os.environ.get("KOELMO_TASK", "").strip()
    return re.split(rf"[\s,]+(?={_TASK_NAME}=)", listed) if listed else []


def _named_folders(pairs: list[str]) -> dict[str, Path]:
    folders: dict[str, Path] = {}
    for pair in pairs:
        name, _, folder = pair.partition("=")
        if not folder or not re.fullmatch(_TASK_NAME, name):
            message = (
                f"{pair!r} is not NAME=FOLDER, with a name of letters, digits, '_', '-' or '.'"
            )
            raise typer.BadParameter(message, param_hint="--task")
        if name in folders:
            raise typer.BadParameter(f"two tasks are named {name!r}", param_hint="--task")
        refuse_url(folder)
        folders[name] = Path(folder)
    return folders
