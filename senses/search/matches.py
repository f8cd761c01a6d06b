"""`find`: a word's uses in a stream of texts. For a dictionary word, they are the tagger's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from koelmo.model.public import public
from koelmo.model.runtime.threads import map_in_threads
from koelmo.model.text.validation import checked_iterable, checked_texts
from koelmo.senses.dictionary.entries import LEXICAL
from koelmo.senses.reader import Reading
from koelmo.senses.results import Word, as_word
from koelmo.senses.search import queries
from koelmo.senses.sense_tagger import SenseTagger, reader_of, without_collections
from koelmo.senses.words.finder import WordFinder
from koelmo.senses.words.sentences import Sentence, in_chunks

TEXTS_PER_BATCH = 10_000
_Row = TypeVar("_Row")


@public("koelmo")
@dataclass(frozen=True, slots=True)
class Match:
    row: int  # of its text, from 0
    start: int
    end: int
    confidence: float  # that it has the wanted sense or, where none was asked for, its own entry
    word: Word | None  # as the tagger gives it. None where no dictionary has the word
    sentence: tuple[int, int]  # where its sentence starts and ends in the text

    @property
    def entry(self) -> str | None:
        return self.word.entry if self.word else None


@public("koelmo")
def find(
    word: str,
    texts: Iterable[str],
    *,
    sense: str | None = None,
    like: Sequence[str] | None = None,
    min_confidence: float = 0.5,
    thorough: bool = False,
    tagger: SenseTagger | None = None,
) -> Iterator[Match]:
    """The uses of `word` in one sense, in order. With neither `sense` nor `like`, all of them.

    `sense` is an entry's id or hanja, a definition such as "85871.1", or a word of a definition.
    `like` is some sentences that show the sense. A `thorough` search also finds misspellings.
    Give a `tagger` to use your own glossary, table or device.
    """
    search = Search(word, tagger or SenseTagger.load(), sense, like, min_confidence, thorough)
    rest = iter(checked_iterable(texts, "texts", "strings"))
    return (match for _, match in search.matches(rest, checked_texts))


class Search:
    def __init__(
        self,
        word: str,
        tagger: SenseTagger,
        sense: str | None,
        like: Sequence[str] | None,
        min_confidence: float,
        thorough: bool,
    ) -> None:
        like = [like] if isinstance(like, str) else list(like or [])
        checked_texts([word, sense or "", *like], "the arguments")
        if sense is not None and like:
            raise ValueError("give either sense or like, not both")
        self._reader, self._least = reader_of(tagger), min_confidence
        self._finder = finder = WordFinder(word, self._reader.locator, thorough=thorough)
        entries = [
            e for headword in finder.headwords for e in finder.dictionary.entries_of(headword)
        ]
        self._query: queries.Query | None = None
        if sense is not None:
            self._query = queries.by_name(sense, finder.word, entries)
        elif like:
            self._query = queries.by_examples(like, finder.headwords, self._reader)

    def matches(
        self, rows: Iterator[_Row], texts_of: Callable[[list[_Row]], list[str]]
    ) -> Iterator[tuple[_Row, Match]]:
        """Each match with its row. `texts_of` gives the texts of a batch of rows."""
        first_row = 0
        while batch := list(islice(rows, TEXTS_PER_BATCH)):
            chunks = list(in_chunks(self._finder.likely_sentences(texts_of(batch))))
            work = partial(self._matches_in, first_row)
            for found in map_in_threads(work, chunks, self._reader.embedder.threads):
                yield from ((batch[match.row - first_row], match) for match in found)
            first_row += len(batch)

    @without_collections()
    def _matches_in(self, first_row: int, sentences: list[Sentence]) -> list[Match]:
        finder, reader, found = self._finder, self._reader, list[Match]()
        for chunk in reader.locate(sentences, grammar=finder.headwords[0][1] not in LEXICAL):
            located = list(
                filter(None, (finder.with_word(some, reader.embedder) for some in chunk))
            )
            for (sentence, _, _), readings in zip(located, reader.read(located), strict=True):
                for reading in (r for r in readings if r.use.headword in finder.headwords):
                    found += self._match(first_row + sentence.row, sentence, reading)
        return found

    def _match(self, row: int, sentence: Sentence, reading: Reading) -> Iterator[Match]:
        if self._query:
            confidence = self._query(reading)
        else:
            confidence = reading.best.probability if reading.best else 1 - reading.fit
        if confidence >= self._least or not self._query:
            word = as_word(sentence, reading) if reading.entries else None
            span = sentence.as_given(reading.use.start, reading.use.end)
            whole = sentence.as_given(0, len(sentence.text))
            yield Match(row, *span, round(confidence, 4), word, whole)
