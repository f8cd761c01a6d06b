"""The models behind fitted tasks. A task holds its own copy, and shares the running embedder."""

import threading
from collections.abc import Iterator, Sequence
from weakref import WeakValueDictionary

from koelmo.model import Embedder
from koelmo.model.config import Precision
from koelmo.model.folder import ModelCopy, ModelFolder
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.store import Files, Folder

ModelSource = Folder | ModelFolder | None

_MODELS_KEPT = 2
_CHARACTERS_PER_CHUNK = 20_000
_MIN_CHARACTERS_PER_TEXT = 20  # even a blank text takes a row of pooled vectors

_lock = threading.Lock()
# Whoever asks for a model that is already in memory gets that one.
_copies: WeakValueDictionary[bytes, ModelCopy] = WeakValueDictionary()
_running: WeakValueDictionary[tuple[str, str, int | None, str], Embedder] = WeakValueDictionary()
# A grid search fits the same model hundreds of times, and must not start it each time.
_recent: list[Embedder] = []


def own_copy(source: ModelSource | Files) -> ModelCopy:
    """The model's files in memory, so that a fitted task outlives the folder."""
    if not isinstance(source, ModelCopy):
        source = ModelCopy(source if isinstance(source, ModelFolder) else ModelFolder(source))
    with _lock:
        return _copies.setdefault(source.manifest.to_bytes(), source)


def embedder_for(
    model: ModelFolder,
    device: DeviceChoice,
    threads: int | None = None,
    precision: Precision = "float32",
) -> Embedder:
    key = (model.manifest.id, device, threads, precision)
    with _lock:
        embedder = _running[key] = _running.get(key) or Embedder(model, device, threads, precision)
        _recent[:] = [embedder, *(e for e in _recent if e is not embedder)][:_MODELS_KEPT]
    return embedder


def in_chunks(
    texts: Sequence[str], characters: int = _CHARACTERS_PER_CHUNK
) -> Iterator[Sequence[str]]:
    """Runs of texts. By default, short enough that all their token vectors fit in memory.

    A long text ends its run. Several of those, each on its own thread, would fragment the heap.
    """
    start = size = 0
    for index, text in enumerate(texts, 1):
        size += max(len(text), _MIN_CHARACTERS_PER_TEXT)
        if size >= characters or len(text) >= characters // 4 or index == len(texts):
            yield texts[start:index]
            start, size = index, 0
