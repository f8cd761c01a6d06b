"""`koelmo serve`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from koelmo.cli.flags import INT8_HELP
from koelmo.model.config import Precision
from koelmo.model.runtime.device import DeviceChoice
from koelmo.service.http.settings import Limits, Settings

_DEFAULT = Limits()


def _flag(name: str, text: str, **more: Any) -> Any:
    return typer.Option(
        f"--{name}", envvar=f"KOELMO_{name.upper().replace('-', '_')}", help=text, **more
    )


def serve(
    model: Annotated[Path | None, _flag("model", "A model folder, if not the bundled one.")] = None,
    host: Annotated[str, _flag("host", "0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, _flag("port", "The port.", min=0, max=65535)] = 8000,
    device: Annotated[DeviceChoice, _flag("device", "auto takes CUDA where it works.")] = "auto",
    precision: Annotated[Precision, _flag("precision", INT8_HELP)] = "float32",
    workers: Annotated[int, _flag("workers", "Processes, each with its own model and queue.")] = 1,
    threads: Annotated[
        int | None, _flag("threads", "For each worker. Left out, they share the usable cores.")
    ] = None,
    api_key: Annotated[str | None, _flag("api-key", "Require this bearer token.")] = None,
    cors_origins: Annotated[
        str, _flag("cors-origins", "Origins that browsers may call from, separated by commas.")
    ] = "",
    max_body_bytes: Annotated[
        int, _flag("max-body-bytes", "Of a request.")
    ] = _DEFAULT.max_body_bytes,
    max_texts: Annotated[int, _flag("max-texts", "In a request.")] = _DEFAULT.max_texts,
    max_text_tokens: Annotated[
        int, _flag("max-text-tokens", "In one text.")
    ] = _DEFAULT.max_text_tokens,
    max_request_tokens: Annotated[
        int, _flag("max-request-tokens", "In all of a request's texts.")
    ] = _DEFAULT.max_request_tokens,
    max_reply_bytes: Annotated[
        int, _flag("max-reply-bytes", "Of a reply, as estimated beforehand.")
    ] = _DEFAULT.max_reply_bytes,
    max_concurrent_requests: Annotated[
        int, _flag("max-concurrent-requests", "In hand at once. More get 429.")
    ] = _DEFAULT.max_concurrent_requests,
    max_queued_tokens: Annotated[
        int, _flag("max-queued-tokens", "In hand at once. More get 429.")
    ] = _DEFAULT.max_queued_tokens,
    max_batch_tokens: Annotated[
        int | None, _flag("max-batch-tokens", "In a shared batch. Left out, what suits the device.")
    ] = None,
) -> None:
    """Serve vectors over HTTP."""
    limits = Limits(**{name: value for name, value in locals().items() if name.startswith("max_")})
    # The parser takes an empty variable for an unset one, but that is how a missing secret looks.
    api_key = os.environ.get("KOELMO_API_KEY") if api_key is None else api_key
    if api_key is not None and not api_key.strip():
        raise typer.BadParameter("it is blank", param_hint="--api-key or KOELMO_API_KEY")
    settings = Settings(
        model=model,
        device=device,
        precision=precision,
        workers=workers,
        threads=threads,
        api_key=api_key and api_key.strip(),
        cors_origins=cors_origins.replace(",", " ").split(),
        limits=limits,
    )
    from koelmo.service.http import server  # late, like each command's: --help stays quick

    server.serve(settings, host, port)
