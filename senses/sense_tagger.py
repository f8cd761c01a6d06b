"""Names the dictionary entry and definition of every word in a text."""

import gc
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

import orjson

from koelmo.model.config import Precision
from koelmo.model.model_user import ModelUser
from koelmo.model.public import public
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.sharing import in_chunks
from koelmo.model.store import Files, Folder, checksum
from koelmo.model.text.validation import checked_texts
from koelmo.senses.dictionary.glossary import OwnSense, read_glossary
from koelmo.senses.reader import Reader
from koelmo.senses.results import Word, WordsResult, as_word
from koelmo.senses.table_folder import TableFiles
from koelmo.senses.words.sentences import sentences_of

Result = dict[str, Any]

_starting = threading.Lock()


@public("koelmo")
class SenseTagger(ModelUser):
    """Make one with `SenseTagger.load()`. It is safe to share between threads."""

    kind = "dictionary"
    _grammar = False
    _reader: Reader | None = None

    def __init__(self, files: TableFiles, glossary: list[OwnSense], grammar: bool = False) -> None:
        self._files, self._glossary, self._model = files, glossary, files.model
        self._grammar = grammar
        senses = repr([(sense.entry, sense.examples) for sense in glossary])
        self.fingerprint = checksum((files.fingerprint + senses + "+" * grammar).encode())[:12]

    @classmethod
    def load(
        cls,
        table: Folder | None = None,
        *,
        glossary: Folder | None = None,
        grammar: bool = False,
        device: DeviceChoice = "auto",
        threads: int | None = None,
        precision: Precision = "float32",
    ) -> Self:
        """`table` is a folder from `koelmo senses build`, if not the bundled one.

        `glossary` is a table of your own senses, with the columns word, definition and example.
        With `grammar`, particles and endings are tagged too.
        """
        files = TableFiles(table)
        own = [] if glossary is None else read_glossary(glossary, files.dictionary())
        loaded = cls(files, own, grammar)
        loaded._device, loaded._threads = device, threads
        loaded._choose_precision(precision)
        return loaded

    def tag(self, texts: Iterable[str], *, grammar: bool | None = None) -> list[list[Word]]:
        """Each text's words, in order. A compound or an idiom is followed by its parts."""
        return self._tag(texts, grammar, 0.0)

    @property
    def result_type(self) -> type:
        return WordsResult

    def results(
        self, texts: Iterable[str], *, min_confidence: float = 0.0, grammar: bool | None = None
    ) -> list[Result]:
        tagged = self._tag(texts, grammar, min_confidence)
        return [{"words": orjson.loads(orjson.dumps(words))} for words in tagged]

    def _tag(self, texts: Iterable[str], grammar: bool | None, least: float) -> list[list[Word]]:
        chunks, reader = list(in_chunks(checked_texts(texts))), reader_of(self)
        work = partial(_tagged, reader, self._grammar if grammar is None else grammar, least)
        # One thread's Python then overlaps with another's Kiwi and onnxruntime.
        return [
            words
            for some in map_in_threads(work, chunks, reader.embedder.threads)
            for words in some
        ]

    def labels_in(self, result: Result) -> set[str]:
        """Each word's entry id, and its hanja."""
        labels = {word[field] for word in result["words"] for field in ("entry", "origin")}
        return labels - {None}

    def known_labels(self) -> list[str]:
        entries = self._files.dictionary().entries + [sense.entry for sense in self._glossary]
        return [label for entry in entries for label in (entry.id, entry.origin) if label]

    def result_bytes(self, tokens: int) -> int:
        return 20 + 4000 * tokens  # a common verb has dozens of definitions

    def run_on(self, device: DeviceChoice, threads: int | None = None) -> Self:
        self._reader = None
        super().run_on(device, threads)
        self.tag(["시작"])
        return self

    @classmethod
    def _restore(cls, files: Files, senses: list[tuple[Any, ...]], grammar: bool) -> Self:
        """Pickles name this method, so its name and its arguments stay."""
        return cls(TableFiles(files), list(map(OwnSense.from_plain, senses)), grammar)

    def __reduce__(self) -> tuple[Any, ...]:
        stored = (self._files.files(), list(map(OwnSense.plain, self._glossary)), self._grammar)
        state = {name: getattr(self, name) for name in ("_device", "_threads", "_precision")}
        return self._restore, stored, state


def reader_of(tagger: SenseTagger) -> Reader:
    """What a tagger runs on, loaded at its first use."""
    with _starting:
        if tagger._reader is None:
            tagger._reader = Reader(tagger._files.open(), tagger._embedder(), tagger._glossary)
        return tagger._reader


@contextmanager
def without_collections() -> Iterator[None]:
    """Results hold no cycles, yet making them sets off many walks over the dictionary."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@without_collections()
def _tagged(reader: Reader, grammar: bool, least: float, texts: Sequence[str]) -> list[list[Word]]:
    words = [list[Word]() for _ in texts]
    sentences = sentences_of(texts, reader.dictionary, reader.locator.keep)
    for located in reader.locate(sentences, grammar=grammar):
        for (sentence, _, _), readings in zip(located, reader.read(located), strict=True):
            words[sentence.row] += [as_word(sentence, reading, least) for reading in readings]
    return words
