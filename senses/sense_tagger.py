"""Names the dictionary entry of every noun, verb and adjective in a text."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from typing_extensions import TypedDict

from koelmo.model.config import Precision
from koelmo.model.model_user import ModelUser
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.sharing import in_chunks
from koelmo.model.store import checksum
from koelmo.model.text.morphemes import analyse
from koelmo.model.text.validation import checked_texts
from koelmo.senses.dictionary.entries import read_dictionary
from koelmo.senses.dictionary.glossary import OwnSense, read_glossary
from koelmo.senses.table.features import Passage
from koelmo.senses.table.ranking import ScoredEntry
from koelmo.senses.table.scorer import Scorer, best_entry
from koelmo.senses.table.sense_table import TableFiles
from koelmo.senses.words.passages import analysed_chunks
from koelmo.senses.words.uses import Use, dictionary_uses

Result = dict[str, Any]

_DIGITS = 4
_starting = threading.Lock()


@dataclass(frozen=True, slots=True)
class Candidate:
    entry: str
    origin: str | None
    gloss: str
    probability: float


@dataclass(frozen=True, slots=True)
class Word:
    """`start` and `end` count code points. For a verb, they mark the syllables of its stem."""

    start: int
    end: int
    lemma: str
    entry: str | None  # None, as are origin and gloss, where no entry fits
    origin: str | None
    gloss: str | None
    confidence: float  # the probability of the best candidate, and so low where `entry` is None
    candidates: list[Candidate]  # best first; what their probabilities leave is that none fits


class CandidateResult(TypedDict):
    entry: str
    origin: str | None
    gloss: str
    probability: float


class WordResult(TypedDict):
    start: int
    end: int
    lemma: str
    entry: str | None
    origin: str | None
    gloss: str | None
    confidence: float
    candidates: list[CandidateResult]


class WordsResult(TypedDict):
    words: list[WordResult]


class SenseTagger(ModelUser):
    """Make one with `SenseTagger.load()`. It is safe to share between threads."""

    kind = "dictionary"
    _scorer: Scorer | None = None

    def __init__(self, files: TableFiles, glossary: list[OwnSense]) -> None:
        self._files, self._glossary, self._model = files, glossary, files.model
        senses = repr([(sense.entry, sense.examples) for sense in glossary])
        self.fingerprint = checksum((files.fingerprint + senses).encode())[:12]

    @classmethod
    def load(
        cls,
        table: str | os.PathLike[str] | None = None,
        *,
        glossary: str | os.PathLike[str] | None = None,
        device: DeviceChoice = "auto",
        threads: int | None = None,
        precision: Precision = "float32",
    ) -> Self:
        """`table` is a folder from `koelmo senses build`, if not the bundled one.

        `glossary` is a table of your own senses, with the columns word, definition and example.
        """
        files = TableFiles(table)
        own = [] if glossary is None else read_glossary(glossary, read_dictionary(files.entries))
        loaded = cls(files, own)
        loaded._device, loaded._threads = device, threads
        loaded._choose_precision(precision)
        return loaded

    def tag(self, texts: Iterable[str]) -> list[list[Word]]:
        """The dictionary's words in each text, in order. A compound is followed by its parts."""

        def as_word(word: dict[str, Any]) -> Word:
            word["candidates"] = [Candidate(**candidate) for candidate in word["candidates"]]
            return Word(**word)

        return [list(map(as_word, result["words"])) for result in self.results(texts)]

    @property
    def result_type(self) -> type:
        return WordsResult

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        chunks = list(in_chunks(checked_texts(texts)))
        work = partial(self._results, min_confidence=min_confidence)
        # One thread's Python then overlaps with another's Kiwi and onnxruntime.
        done = map_in_threads(work, chunks, scorer_of(self).embedder.threads)
        return [result for some in done for result in some]

    def _results(self, texts: Sequence[str], min_confidence: float) -> list[Result]:
        scorer, words = scorer_of(self), [list[WordResult]() for _ in texts]
        for chunk in analysed_chunks(texts, scorer.user_words):
            found = [(p, dictionary_uses(p.text, p.morphemes, scorer.dictionary)) for p in chunk]
            if not (passages := [Passage(p.text, p.morphemes, uses) for p, uses in found if uses]):
                continue
            scored = iter(scorer.score(passages)[0])
            for passage, uses in found:
                words[passage.row] += [
                    _word(use, passage.offset, next(scored), min_confidence) for use in uses
                ]
        return [{"words": some} for some in words]

    def labels_in(self, result: Result) -> set[str]:
        """Each word's entry id, and its hanja."""
        labels = {word[field] for word in result["words"] for field in ("entry", "origin")}
        return labels - {None}

    def known_labels(self) -> list[str]:
        entries = read_dictionary(self._files.entries).entries + [s.entry for s in self._glossary]
        return [label for entry in entries for label in (entry.id, entry.origin) if label]

    def result_bytes(self, tokens: int) -> int:
        return 20 + 1000 * tokens  # running text needs about 250 bytes per token

    def run_on(self, device: DeviceChoice, threads: int | None = None) -> Self:
        self._scorer = None
        super().run_on(device, threads)
        analyse(["시작"], scorer_of(self).user_words)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_scorer": None}


def scorer_of(tagger: SenseTagger) -> Scorer:
    """What a tagger runs on, loaded at its first use."""
    with _starting:
        if tagger._scorer is None:
            embedder = tagger._embedder()
            tagger._scorer = Scorer(tagger._files.open(), embedder, tagger._glossary)
        return tagger._scorer


def _word(use: Use, offset: int, entries: list[ScoredEntry], min_confidence: float) -> WordResult:
    confidence = entries[0].probability
    best = best_entry(entries) if confidence >= min_confidence else None
    return {
        "start": offset + use.start,
        "end": offset + use.end,
        "lemma": use.headword[0],
        "entry": best.entry.id if best else None,
        "origin": best.entry.origin if best else None,
        "gloss": best.gloss if best else None,
        "confidence": round(confidence, _DIGITS),
        "candidates": [
            {"entry": e.id, "origin": e.origin, "gloss": gloss, "probability": round(p, _DIGITS)}
            for p, e, gloss in entries
        ],
    }
