"""The models behind fitted tasks. A task holds its own copy, and shares the running embedder."""

import os
import threading
from collections.abc import Iterator, Sequence

from koelmo.model import Embedder
from koelmo.model.folder import ModelCopy, ModelFolder
from koelmo.model.runtime.device import DeviceChoice

ModelSource = str | os.PathLike[str] | ModelFolder | None

_MODELS_KEPT = 2
_CHARACTERS_PER_CHUNK = 20_000

_lock = threading.Lock()
_running: dict[tuple[str, str, int | None], Embedder] = {}


def own_copy(source: ModelSource) -> ModelCopy:
    if isinstance(source, ModelCopy):
        return source
    return ModelCopy(source if isinstance(source, ModelFolder) else ModelFolder(source))


def embedder_for(model: ModelFolder, device: DeviceChoice, threads: int | None = None) -> Embedder:
    """A grid search fits the same model hundreds of times, and must not start it each time."""
    key = (model.manifest.id, device, threads)
    with _lock:
        embedder = _running.pop(key, None) or Embedder(model, device, threads)
        _running[key] = embedder
        if len(_running) > _MODELS_KEPT:
            del _running[next(iter(_running))]
    return embedder


def in_chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Few enough at a time that every layer of every token fits in memory."""
    start = size = 0
    for index, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= _CHARACTERS_PER_CHUNK or index == len(texts):
            yield texts[start:index]
            start, size = index, 0
