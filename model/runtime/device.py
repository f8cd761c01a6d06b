"""Choosing between the CPU and CUDA, with no silent fall-back."""

import ctypes
import io
import logging
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import metadata
from typing import Literal, TypeVar, get_args

import onnxruntime

from koelmo.model.errors import DeviceError, ModelError

logger = logging.getLogger(__name__)

Device = Literal["cpu", "cuda"]
DeviceChoice = Literal["auto", "cpu", "cuda"]
CUDA_PROVIDER = "CUDAExecutionProvider"

T = TypeVar("T")

_redirecting = threading.Lock()


def start_on(choice: DeviceChoice, start: Callable[[Device], T]) -> T:
    """Calls `start` with the chosen device. It must run the model, to prove the device works."""
    if choice not in get_args(DeviceChoice):
        raise ValueError(f"device must be 'auto', 'cpu' or 'cuda', not {choice!r}")
    if choice == "cpu":
        return start("cpu")
    try:
        _load_cuda()
        started = start("cuda")
    except ModelError:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower base
        if choice == "cuda":
            raise DeviceError(f"CUDA cannot be used: {error}") from error
        logger.info("Running on the CPU, as CUDA cannot be used: %s", error)
        return start("cpu")
    logger.info("Running on CUDA")
    return started


def _load_cuda() -> None:
    if CUDA_PROVIDER not in onnxruntime.get_available_providers():
        raise DeviceError(_why_no_cuda_provider())
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise DeviceError("no NVIDIA driver was found") from None
    # onnxruntime prints the libraries that it cannot find, and standard output is for results.
    with _redirecting, redirect_stdout(io.StringIO()) as printed:
        onnxruntime.preload_dlls()
    if printed.getvalue():
        logger.debug("onnxruntime, loading the CUDA libraries: %s", printed.getvalue().strip())


def _why_no_cuda_provider() -> str:
    if not (_installed("onnxruntime") and _installed("onnxruntime-gpu")):
        return "this onnxruntime was built without it"
    return (
        "the CPU-only onnxruntime package, which chromadb and fastembed install, has overwritten "
        "the files of onnxruntime-gpu. To get CUDA back, run: "
        "pip install --force-reinstall --no-deps "
        f"onnxruntime-gpu=={metadata.version('onnxruntime-gpu')}"
    )


def _installed(distribution: str) -> bool:
    return any(True for _ in metadata.distributions(name=distribution))
