"""A sense table's folder: `table.json`, its parameters, its dictionary and its model."""

import logging
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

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
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.files import BUNDLED, LEARNERS, dictionary_file, read_dictionary
from koelmo.senses.legacy import first_table
from koelmo.senses.legacy.pickles import table_files_of
from koelmo.senses.table.parameters import Parameters
from koelmo.senses.table.scored import Table
from koelmo.senses.table.sense_table import SenseTable

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
_ABOUT, _PARAMETERS, _CREDITS = "table.json", "table.safetensors.zst", "README.md"
TABLES = Store(
    "sense table", _ABOUT, FORMAT_VERSION, TaskError, "Copy or build it again.", _PARAMETERS
)


class _About(Versioned):
    model_id: str
    kiwi_version: str | None = None  # the table is fitted to its analyses
    sha256: dict[str, str]


class TableFiles:
    """A table's folder, checked and in memory."""

    def __init__(self, source: Folder | Files | None = None) -> None:
        stored = TABLES.open(BUNDLED if source is None else source)
        about, self._is_first = stored.parse(_About), stored.version == 1
        names = first_table.FILES if self._is_first else (LEARNERS, _PARAMETERS)
        self._files = {name: stored.read(name, about.sha256.get(name)) for name in names}
        self._entries, self._arrays = self._files.values()
        self._files[_ABOUT] = stored.manifest_bytes
        self.model = own_copy(stored.subfolder(MODEL))
        self.fingerprint = checksum(stored.manifest_bytes)[:12]
        if self.model.manifest.id != about.model_id:
            raise TaskError(
                f"{stored.path} was built for the model {about.model_id}, not "
                f"{self.model.manifest.id}. Build it again with `koelmo senses build`."
            )
        fitted_to, installed = about.kiwi_version, version("kiwipiepy")
        if fitted_to and fitted_to.split(".")[:2] != installed.split(".")[:2]:
            logger.warning("%s was fitted to Kiwi %s, not %s", stored.path, fitted_to, installed)

    def __setstate__(self, released: dict[str, Any]) -> None:
        vars(self).update(vars(TableFiles(table_files_of(released))))

    def files(self) -> Files:
        return self._files | in_subfolder(MODEL, self.model.files())

    def dictionary(self) -> Dictionary:
        return (first_table.read_dictionary if self._is_first else read_dictionary)(self._entries)

    def open(self) -> Table:
        return _opened(self._is_first, self.dictionary(), self._arrays)


@lru_cache(2)
def _opened(is_first: bool, dictionary: Dictionary, arrays: bytes) -> Table:
    if is_first:
        return first_table.FirstTable(dictionary, arrays)
    return SenseTable(dictionary, Parameters.from_bytes(arrays))


def check_writable(out: Path, *, overwrite: bool) -> None:
    TABLES.check_writable(out, overwrite=overwrite, shared=_is_bundled(out))


def write_table(
    parameters: Parameters, dictionary: Dictionary, model: ModelCopy, out: Path
) -> None:
    files = {LEARNERS: dictionary_file(dictionary), _PARAMETERS: parameters.to_bytes()}
    about = _About(
        format_version=FORMAT_VERSION,
        model_id=model.manifest.id,
        kiwi_version=version("kiwipiepy"),
        sha256=checksums(files),
    )
    if not _is_bundled(out):  # a user's table must outlive the bundled model and dictionary
        files[_CREDITS] = (BUNDLED / _CREDITS).read_bytes()
        files |= in_subfolder(MODEL, model.files())
    files[_ABOUT] = about.model_dump_json(indent=2).encode() + b"\n"
    TABLES.write(out, files)


def _is_bundled(folder: Path) -> bool:
    return folder.resolve() == BUNDLED.resolve()
