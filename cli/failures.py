"""Turns an error that the user can fix into one line on standard error, not a traceback."""

import errno
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer
from pydantic import ValidationError

from koelmo.downstream import TaskError
from koelmo.formats.errors import FileError
from koelmo.model.errors import DeviceError, ModelError
from koelmo.model.extras import MissingExtraError, needs_extra
from koelmo.service.batch.request import JobError
from koelmo.training.errors import TrainingError

CLOSED_PIPE_STATUS = 141  # what a shell reports for a program that SIGPIPE ended

_USER_ERRORS = (
    DeviceError,
    FileError,
    JobError,
    MissingExtraError,
    ModelError,
    TaskError,
    TrainingError,
)


@contextmanager
def reported(status: int = 1) -> Iterator[None]:
    """Exits with `status` on any error, and quietly when the output's reader has left."""
    try:
        with needs_extra("this"), _output_flushed():
            yield
    except BrokenPipeError:
        sys.exit(CLOSED_PIPE_STATUS)
    except _USER_ERRORS as error:
        _fail(str(error), status)
    except ValidationError as error:
        first = error.errors()[0]
        _fail(f"--{str(first['loc'][-1]).replace('_', '-')}: {first['msg']}", status)
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
            sys.exit(CLOSED_PIPE_STATUS)  # what Windows raises for a closed pipe
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), status)
    except (typer.Exit, typer.Abort, typer.BadParameter):
        raise
    except Exception:
        if status == 1:  # Python's own status for an uncaught exception
            raise
        traceback.print_exc()
        sys.exit(status)


@contextmanager
def _output_flushed() -> Iterator[None]:
    """Makes a failed write raise here. At exit, Python could only print it as "ignored"."""
    try:
        yield
    finally:
        try:
            print(end="", flush=True)
        except OSError:
            # The text that could not be written stays buffered, and Python retries it at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def _fail(message: str, status: int) -> NoReturn:
    if status == 1:
        sys.exit(f"Error: {message}")
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
