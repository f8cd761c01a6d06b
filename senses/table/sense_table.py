"""A sense table, and its folder: `table.json`, its arrays, its dictionary and its model."""

import lzma
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, unit_length
from koelmo.model.errors import TaskError
from koelmo.model.folder import ModelCopy
from koelmo.model.sharing import own_copy
from koelmo.model.store import (
    MODEL,
    Files,
    Folder,
    Store,
    Versioned,
    checksum,
    checksums,
    in_subfolder,
)
from koelmo.senses.dictionary.entries import BUNDLED, ENTRIES, read_dictionary
from koelmo.senses.table.layout import Layout
from koelmo.senses.table.scoring import Glosses, Projection, Ranker, WordClassifiers

# The features in `features.py` and the evidence in `scoring.py` are part of this format.
FORMAT_VERSION = 1

_ABOUT, _ARRAYS, _CREDITS = "table.json", "table.safetensors.xz", "README.md"
TABLES = Store("sense table", _ABOUT, FORMAT_VERSION, TaskError, "Copy or build it again.", _ARRAYS)
_CENTRE_LEVELS, _WEIGHT_LEVELS = 7, 15  # on each side of zero; fewer levels compress better
_COLLOCATION_STEP = 0.005


class _About(Versioned):
    model_id: str
    sha256: dict[str, str]


@dataclass(frozen=True)
class SenseTable:
    layout: Layout
    projection: Projection
    glosses: Glosses
    classifiers: WordClassifiers
    counts: Floats  # (rows, tag groups): how many labelled uses each row had
    ranker: Ranker


class TableFiles:
    """A table's folder, checked and in memory. It is small, and can be pickled."""

    def __init__(self, source: Folder | Files | None = None) -> None:
        stored = TABLES.open(BUNDLED if source is None else source)
        path, about = stored.path, stored.parse(_About)
        files = {name: stored.read(name, about.sha256.get(name)) for name in (ENTRIES, _ARRAYS)}
        self.model = own_copy(stored.subfolder(MODEL))
        if self.model.manifest.id != about.model_id:
            raise TaskError(
                f"{path} was built for the model {about.model_id}, not {self.model.manifest.id}. "
                "Build it again with `koelmo senses build`."
            )
        self.entries, self._arrays = files[ENTRIES], files[_ARRAYS]
        self.fingerprint = checksum(stored.manifest_bytes)[:12]

    def open(self) -> SenseTable:
        return _unpacked(self.entries, self._arrays)


def check_writable(out: Path, *, overwrite: bool) -> None:
    TABLES.check_writable(out, overwrite=overwrite, shared=_is_bundled(out))


def write_table(table: SenseTable, model: ModelCopy, out: Path) -> None:
    files = {ENTRIES: (BUNDLED / ENTRIES).read_bytes(), _ARRAYS: _packed(table)}
    about = _About(
        format_version=FORMAT_VERSION, model_id=model.manifest.id, sha256=checksums(files)
    )
    if not _is_bundled(out):  # a user's table must outlive the bundled model and dictionary
        files[_CREDITS] = (BUNDLED / _CREDITS).read_bytes()
        files |= in_subfolder(MODEL, model.files())
    files[_ABOUT] = about.model_dump_json(indent=2).encode() + b"\n"
    TABLES.write(out, files)


def _is_bundled(folder: Path) -> bool:
    return folder.resolve() == BUNDLED.resolve()


def _packed(table: SenseTable) -> bytes:
    classifiers, ranker = table.classifiers, table.ranker
    weights, weight_steps = _quantised(classifiers.weights[:, :-1], _WEIGHT_LEVELS)
    gaps = np.diff(classifiers.collocation_keys, prepend=0).astype("<u4")
    collocation_weights = (classifiers.collocation_weights / _COLLOCATION_STEP).clip(-127, 127)
    arrays = {
        "projection.weights": table.projection.weights.astype(np.float16),
        "projection.bias": table.projection.bias,
        "glosses.centres": _quantised(table.glosses.centres, _CENTRE_LEVELS)[0],
        "glosses.priors": table.glosses.priors.astype(np.float16),
        "classifiers.weights": weights,
        "classifiers.steps": weight_steps,
        "classifiers.bias": classifiers.weights[:, -1],
        # The gaps between the sorted keys, a byte at a time: the high bytes are nearly all zero.
        "collocations.gaps": gaps.view(np.uint8).reshape(-1, 4).T,
        "collocations.places": classifiers.collocation_places,
        "collocations.weights": collocation_weights.round().astype(np.int8),
        "counts": table.counts.astype(np.uint16),
        **{f"ranker.{name}": value for name, value in vars(ranker).items()},
    }
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return lzma.compress(safetensors.numpy.save(contiguous))


@lru_cache(2)
def _unpacked(entries: bytes, packed: bytes) -> SenseTable:
    arrays = safetensors.numpy.load(lzma.decompress(packed))

    def floats(name: str) -> Floats:
        return arrays[name].astype(np.float32)

    gaps = np.ascontiguousarray(arrays["collocations.gaps"].T).view("<u4")[:, 0]
    weights = floats("classifiers.weights") * floats("classifiers.steps")
    return SenseTable(
        Layout(read_dictionary(entries)),
        Projection(floats("projection.weights"), floats("projection.bias")),
        Glosses(unit_length(floats("glosses.centres")), floats("glosses.priors")),
        WordClassifiers(
            np.column_stack([weights, floats("classifiers.bias")]),
            gaps.cumsum(dtype=np.uint32),
            arrays["collocations.places"],
            floats("collocations.weights") * _COLLOCATION_STEP,
        ),
        floats("counts"),
        Ranker(**{field.name: floats(f"ranker.{field.name}") for field in fields(Ranker)}),
    )


def _quantised(rows: Floats, levels: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers from -levels to levels, and each row's step between them."""
    steps = np.maximum(np.abs(rows).max(1, keepdims=True, initial=0), 1e-9) / levels
    return (rows / steps).round().astype(np.int8), steps.astype(np.float32)
