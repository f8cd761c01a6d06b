"""Runs the application under uvicorn, in this process or in several workers."""

import gc
import logging
import os
import signal
import sys
import tempfile
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from koelmo.formats.errors import FileError
from koelmo.model import Embedder
from koelmo.model.errors import DeviceError, ModelError, TaskError
from koelmo.service.http.app import create_app
from koelmo.service.http.backend import load_tasks
from koelmo.service.http.limits.connection import LimitedConnection
from koelmo.service.http.metrics import SHARED_FOLDER_VARIABLE
from koelmo.service.http.process.malloc_tuning import return_large_blocks
from koelmo.service.http.process.parent import when_parent_ends
from koelmo.service.http.senses import LazySenseTagger
from koelmo.service.http.settings import Settings

_SETTINGS_VARIABLE = "_KOELMO_WORKER_SETTINGS"
_FAILURE_FILE = "failure.txt"
_IDLE_SECONDS = 75  # longer than a load balancer keeps a connection, so that it closes first
# uvicorn kills a worker that is silent for this long. On a busy machine, starting is slow.
_WORKER_SILENCE_SECONDS = 120
_STARTUP_FAILURE = 3  # uvicorn does not restart a worker that exits with this status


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
            http=LimitedConnection,
            ws="none",
            access_log=False,  # a URL can hold user text; /metrics counts requests
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=settings.shutdown_timeout,
            timeout_worker_healthcheck=_WORKER_SILENCE_SECONDS,
        )

    if settings.workers == 1:
        return run(_prepared_app(settings))
    # A bad model, task or glossary is reported here, before the port opens.
    Embedder.load(settings.model, settings.device, precision=settings.precision)
    load_tasks(settings)
    LazySenseTagger(settings)
    with tempfile.TemporaryDirectory(prefix="koelmo-metrics-") as shared:
        os.environ[SHARED_FOLDER_VARIABLE] = shared
        os.environ[_SETTINGS_VARIABLE] = settings.model_dump_json()
        run(f"{__name__}:worker_app")
        if (failure := Path(shared, _FAILURE_FILE)).exists():
            raise ChildProcessError(failure.read_text("utf-8"))


def worker_app() -> FastAPI:
    shared = Path(os.environ[SHARED_FOLDER_VARIABLE])
    when_parent_ends(lambda: signal.raise_signal(signal.SIGTERM))
    logging.basicConfig(format="%(message)s")
    logging.getLogger("koelmo").setLevel(logging.INFO)  # each worker says which device it got
    try:
        return _prepared_app(Settings.model_validate_json(os.environ[_SETTINGS_VARIABLE]))
    except (DeviceError, FileError, ModelError, TaskError, OSError) as error:
        (shared / _FAILURE_FILE).write_text(str(error), "utf-8")
        os._exit(_STARTUP_FAILURE)  # at once: uvicorn waits long for one that it pings as it ends


def _prepared_app(settings: Settings) -> FastAPI:
    return_large_blocks()
    LimitedConnection.timeout = settings.client_timeout
    app = create_app(settings)
    # Parsing a large body makes many lists, and garbage collections then double its time. So they
    # skip what has loaded, and run less often.
    gc.freeze()
    gc.set_threshold(20_000)
    return app
