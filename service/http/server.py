"""Runs the application under uvicorn, in this process or in several."""

import logging
import os
import signal
import sys
import tempfile

import uvicorn
from fastapi import FastAPI

from koelmo.model import Embedder
from koelmo.service.http.app import create_app
from koelmo.service.http.malloc_tuning import return_large_blocks
from koelmo.service.http.metrics import SHARED_FOLDER_VARIABLE
from koelmo.service.http.settings import Settings

_SETTINGS_VARIABLE = "_KOELMO_WORKER_SETTINGS"
_IDLE_SECONDS = 75  # longer than a load balancer keeps a connection, so that it closes first


def serve(settings: Settings, host: str, port: int) -> None:
    def run(app: FastAPI | str) -> None:
        # uvicorn raises SIGTERM again once it has drained. That is a clean exit.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.run(
            app,
            host=host,
            port=port,
            workers=settings.workers,
            factory=isinstance(app, str),
            access_log=False,  # a URL can hold user text; /metrics counts requests
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
        )

    if settings.workers == 1:
        return_large_blocks()
        return run(create_app(settings))
    # A bad model must fail once and here, not in each worker for ever.
    Embedder.load(settings.model, settings.device, precision=settings.precision)
    with tempfile.TemporaryDirectory(prefix="koelmo-metrics-") as shared:
        os.environ[SHARED_FOLDER_VARIABLE] = shared
        os.environ[_SETTINGS_VARIABLE] = settings.model_dump_json()
        run(f"{__name__}:worker_app")


def worker_app() -> FastAPI:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("koelmo").setLevel(logging.INFO)  # each worker says which device it got
    settings = Settings.model_validate_json(os.environ[_SETTINGS_VARIABLE])
    return_large_blocks()
    return create_app(settings)
