"""`koelmo serve`."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from koelmo.cli.flags import PRECISION_HELP
from koelmo.formats.urls import refuse_url
from koelmo.model.config import Precision
from koelmo.model.runtime.device import DeviceChoice
from koelmo.service.http.settings import Limits, Settings

_DEFAULT, _SETTINGS = Limits(), Settings()
_TASK_NAME = r"\w[\w.-]*"


def _flag(name: str, text: str, **more: Any) -> Any:
    return typer.Option(
        f"--{name}", envvar=f"KOELMO_{name.upper().replace('-', '_')}", help=text, **more
    )


def serve(
    model: Annotated[Path | None, _flag("model", "A model folder, if not the bundled one.")] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FOLDER",
            help="Serve a saved task at /v1/tasks/NAME. Repeat the flag for more tasks, or list "
            "them in KOELMO_TASK, separated by spaces.",
        ),
    ] = None,
    glossary: Annotated[
        Path | None, _flag("glossary", "A table of your own words and senses, for /v1/senses.")
    ] = None,
    sense_table: Annotated[
        Path | None, _flag("sense-table", "A sense table's folder, if not the bundled one.")
    ] = None,
    host: Annotated[
        str, _flag("host", "The address to listen on. 0.0.0.0 accepts other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, _flag("port", "The port to listen on.", min=0, max=65535)] = 8000,
    device: Annotated[
        DeviceChoice, _flag("device", "auto uses CUDA where it works, and otherwise the CPU.")
    ] = "auto",
    precision: Annotated[Precision, _flag("precision", PRECISION_HELP)] = "float32",
    workers: Annotated[
        int, _flag("workers", "The number of processes, each with its own model and queue.")
    ] = 1,
    threads: Annotated[
        int | None,
        _flag("threads", "Threads per worker. By default, workers share the usable cores."),
    ] = None,
    api_key: Annotated[str | None, _flag("api-key", "Require this bearer token.")] = None,
    cors_origins: Annotated[
        str, _flag("cors-origins", "Origins that browsers may call from, separated by commas.")
    ] = "",
    max_body_bytes: Annotated[
        int, _flag("max-body-bytes", "The largest request body.")
    ] = _DEFAULT.max_body_bytes,
    max_texts: Annotated[
        int, _flag("max-texts", "The most texts per request.")
    ] = _DEFAULT.max_texts,
    max_text_tokens: Annotated[
        int, _flag("max-text-tokens", "The most tokens per text.")
    ] = _DEFAULT.max_text_tokens,
    max_request_tokens: Annotated[
        int, _flag("max-request-tokens", "The most tokens per request.")
    ] = _DEFAULT.max_request_tokens,
    max_reply_bytes: Annotated[
        int, _flag("max-reply-bytes", "The largest reply, as estimated beforehand.")
    ] = _DEFAULT.max_reply_bytes,
    max_working_bytes: Annotated[
        int | None,
        _flag(
            "max-working-bytes",
            "Memory for the vectors and results of all requests in progress. A request waits for "
            "its share. The default is 768 MiB, or more with a larger --max-reply-bytes.",
        ),
    ] = None,
    max_concurrent_requests: Annotated[
        int, _flag("max-concurrent-requests", "The most requests in progress. More get 429.")
    ] = _DEFAULT.max_concurrent_requests,
    max_queued_tokens: Annotated[
        int, _flag("max-queued-tokens", "The most tokens waiting for the model. More get 429.")
    ] = _DEFAULT.max_queued_tokens,
    max_batch_tokens: Annotated[
        int | None,
        _flag("max-batch-tokens", "Tokens per batch. The default depends on the device."),
    ] = None,
    client_timeout: Annotated[
        float, _flag("client-timeout", "Seconds that a client may take to send or read one MiB.")
    ] = _SETTINGS.client_timeout,
    shutdown_timeout: Annotated[
        int, _flag("shutdown-timeout", "Seconds that requests have to finish after SIGTERM.")
    ] = _SETTINGS.shutdown_timeout,
) -> None:
    """Serve word senses, vectors and saved tasks over HTTP."""
    limits = Limits(**{name: value for name, value in locals().items() if name.startswith("max_")})
    # The parser takes an empty variable for an unset one, but that is how a missing secret looks.
    api_key = os.environ.get("KOELMO_API_KEY") if api_key is None else api_key
    if api_key is not None and not api_key.strip():
        raise typer.BadParameter("it is blank", param_hint="--api-key or KOELMO_API_KEY")
    settings = Settings(
        model=model,
        tasks=_named_folders(task or _tasks_in_environment()),
        glossary=glossary,
        sense_table=sense_table,
        device=device,
        precision=precision,
        workers=workers,
        threads=threads,
        api_key=api_key and api_key.strip(),
        cors_origins=cors_origins.replace(",", " ").split(),
        client_timeout=client_timeout,
        shutdown_timeout=shutdown_timeout,
        limits=limits,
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
