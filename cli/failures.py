"""Failures that a user can mend end in one line, not a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from koelmo.downstream import TaskError
from koelmo.formats.errors import FileError
from koelmo.model.errors import DeviceError, ModelError
from koelmo.service.batch.request import JobError
from koelmo.training.errors import TrainingError

_EXTRA_OF_MODULE = {
    **dict.fromkeys(["torch", "onnx", "gensim", "tensorboard"], "train"),
    "sklearn": "sklearn",
    "scipy": "sklearn",
    "matplotlib": "plot",
    "ray": "ray",
    "transformers": "peers",
}


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except (FileError, ModelError, DeviceError, TrainingError, JobError, TaskError) as error:
        sys.exit(f"Error: {error}")
    except ValidationError as error:
        first = error.errors()[0]
        sys.exit(f"Error: --{str(first['loc'][-1]).replace('_', '-')}: {first['msg']}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"
        )
    except ModuleNotFoundError as error:
        if (extra := _EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])) is None:
            raise
        sys.exit(
            f'Error: this needs the {extra} extra. In the source folder: pip install ".[{extra}]"'
        )
