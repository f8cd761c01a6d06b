"""Every use of one word in a stream of rows, each with its scored entries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, Protocol, TypeVar

from koelmo.model.arrays import Floats
from koelmo.senses.search.line_filter import LineFilter
from koelmo.senses.table.features import Passage
from koelmo.senses.table.ranking import ScoredEntry
from koelmo.senses.table.scorer import Scorer
from koelmo.senses.words.finder import WordFinder
from koelmo.senses.words.passages import Analysed, analysed_chunks
from koelmo.senses.words.uses import Use, use_at

_ROWS_PER_CHUNK = 10_000


class HasText(Protocol):
    @property
    def text(self) -> str: ...


Row = TypeVar("Row", bound=HasText)


@dataclass(frozen=True)
class Found(Generic[Row]):
    row: Row
    start: int
    end: int
    entries: list[ScoredEntry]  # best first; none for a word that the dictionary lacks
    vector: Floats  # its sense vector


def scan(finder: WordFinder, scorer: Scorer, rows: Iterable[Row]) -> Iterator[Found[Row]]:
    line_filter, rows = LineFilter(finder), iter(rows)
    while some := list(islice(rows, _ROWS_PER_CHUNK)):
        kept = line_filter.keep([row.text for row in some])
        yield from uses_in(finder, scorer, [some[index] for index in kept])


def uses_in(
    finder: WordFinder, scorer: Scorer, rows: Sequence[Row], *, anywhere: bool = False
) -> Iterator[Found[Row]]:
    for chunk in analysed_chunks([row.text for row in rows], scorer.user_words):
        found = [(passage, _uses(finder, scorer, passage, anywhere)) for passage in chunk]
        if not (passages := [Passage(p.text, p.morphemes, uses) for p, uses in found if uses]):
            continue
        flat = [(passage, use) for passage, uses in found for use in uses]
        for (passage, use), entries, vector in zip(flat, *scorer.score(passages), strict=True):
            start, end = passage.offset + use.start, passage.offset + use.end
            yield Found(rows[passage.row], start, end, _given_hanja(entries, use), vector)


def _uses(finder: WordFinder, scorer: Scorer, passage: Analysed, anywhere: bool) -> list[Use]:
    text, morphemes = passage.text, passage.morphemes
    if finder.headwords:
        if (uses := finder.uses(text, morphemes)) or not anywhere:
            return uses
        spans, headword = finder.matches(text), finder.headwords[0]
    else:
        [spans] = finder.find([text], scorer.embedder, anywhere=anywhere)
        headword = (finder.word, "noun")
    return [use for start, end in spans if (use := use_at(start, end, headword, morphemes))]


def _given_hanja(entries: list[ScoredEntry], use: Use) -> list[ScoredEntry]:
    """Inside a compound whose hanja the dictionary gives, only entries with those can be meant."""
    fits = [bool(use.origins.intersection(scored.entry.origins)) for scored in entries]
    if not (total := sum(s.probability for s, fit in zip(entries, fits, strict=True) if fit)):
        return entries
    conditioned = (
        scored._replace(probability=fit * scored.probability / total)
        for scored, fit in zip(entries, fits, strict=True)
    )
    return sorted(conditioned, key=lambda scored: -scored.probability)
