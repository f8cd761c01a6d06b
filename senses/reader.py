"""Reads sentences: locates their words, has the table score them, and settles each spot.

The tagger and `find` both read this way, which is why they agree.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.errors import TaskError
from koelmo.senses.dictionary.entries import LEXICAL, Entry, Headword
from koelmo.senses.dictionary.glossary import OwnSense
from koelmo.senses.table.own_senses import OwnSenses, Traits
from koelmo.senses.table.priors import by_priors, given_hanja
from koelmo.senses.table.scored import ScoredEntry, Table
from koelmo.senses.words.locator import Located, Locator
from koelmo.senses.words.sentences import Sentence, in_chunks, pattern_to_keep, sentences_of
from koelmo.senses.words.uses import Spot, Use

# A use gets no entry only when that is this likely. Short of it, the best entry with its low
# confidence says more than nothing would.
_NO_ENTRY_FROM = 0.75
_LEAST_FIT_OF_A_GUESS = 0.5  # of a use that is no word in Kiwi's own analysis


class Reading(NamedTuple):
    """A use that has won its spot."""

    text: str  # its sentence
    use: Use
    entries: list[ScoredEntry]  # best first
    vector: Floats
    is_established: bool  # Kiwi found it as a word, or it beat the one that Kiwi found
    without_hanja: list[ScoredEntry] | None = None  # by context alone, if hanja changed them
    is_part: bool = False  # of a longer word that has an entry

    @property
    def fit(self) -> float:
        """The probability that some entry fits."""
        return sum(scored.probability for scored in self.entries)

    @property
    def best(self) -> ScoredEntry | None:
        """The entry to name, or None if none fits."""
        return self.entries[0] if self.fit > 1 - _NO_ENTRY_FROM else None


class Reader:
    def __init__(self, table: Table, embedder: Embedder, glossary: Sequence[OwnSense]) -> None:
        self.table, self.embedder, self.dictionary = table, embedder, table.dictionary
        new_words = [s.headword for s in glossary if s.headword not in self.dictionary.headwords]
        if glossary:
            self.dictionary = self.dictionary.with_entries(sense.entry for sense in glossary)
        self.locator = Locator(self.dictionary, new_words)
        self._topic_of = lru_cache(100)(
            lambda text: embedder.embed_pooled([text], normalize=True)[0]
        )
        self._own_senses = cache(self._learnt)  # of a large glossary, a text needs few words
        self._own: dict[Headword, list[tuple[Entry, list[Reading]]]] = {}
        self._own = self._examples_in(glossary)  # they are read as if there were no glossary

    def locate(
        self, sentences: Iterable[Sentence], *, grammar: bool = False
    ) -> Iterator[list[Located]]:
        """A chunk at a time, to be given to `read`."""
        for chunk in in_chunks(sentences):
            analyses = self.table.analyse([sentence.text for sentence in chunk])
            yield self.locator.locate(chunk, analyses, grammar=grammar, admits=self.table.admits)

    def read(self, located: Sequence[Located]) -> list[list[Reading]]:
        """Each sentence's words, in order."""
        return list(map(_consistent, self._readings(located)))

    def read_examples(self, examples: Sequence[tuple[str, Headword]]) -> list[Reading | None]:
        """Each text is known to hold its word. None where even its letters are not there."""
        found: list[Reading | None] = [None] * len(examples)
        keep = pattern_to_keep(headword[0] for _, headword in examples)
        texts = (text for text, _ in examples)
        for chunk in self.locate(sentences_of(texts, self.dictionary, keep)):
            words = [examples[some.sentence.row][1] for some in chunk]
            narrowed = list(map(Located.narrowed_to, chunk, words))
            for some, readings in zip(narrowed, self._readings(narrowed), strict=True):
                found[some.sentence.row] = found[some.sentence.row] or next(iter(readings), None)
        return found

    def traits_of(self, reading: Reading) -> Traits:
        """The topic is that of the sentence without the word, which every sense would share."""
        written = reading.text[reading.use.start : reading.use.end]
        return reading.vector, self._topic_of(reading.text.replace(written, ""))

    def _readings(self, located: Sequence[Located]) -> list[list[Reading]]:
        if not (worded := [some for some in located if some.spots]):
            return [[] for _ in located]
        texts, spots = [some.sentence.text for some in worded], [some.spots for some in worded]
        scored = zip(*self.table.score(texts, spots, self.embedder), strict=True)
        return [
            [
                self._settled(some.sentence.text, spot, list(islice(scored, len(spot))))
                for spot in some.spots
            ]
            for some in located
        ]

    def _settled(
        self, text: str, spot: Spot, scored: list[tuple[list[ScoredEntry], Floats]]
    ) -> Reading:
        use, (entries, vector) = spot[0], scored[0]
        if len(spot) > 1 and not use.origins and use.headword not in self._own:
            fits = [sum(entry.probability for entry in entries) for entries, _ in scored]
            if max(fits) > 1 - sum(fits):
                use, (entries, vector) = spot[best := fits.index(max(fits))], scored[best]
        if not entries and use.headword not in self._own:
            entries = by_priors(self.table.dictionary.entries_of(use.headword))
        without_hanja = None
        if use.origins and self.table.knows_definitions:
            without_hanja = sorted(entries, key=lambda entry: -entry.probability)
            entries = given_hanja(entries, use, self.dictionary)
        reading = Reading(
            text, use, entries, vector, use is not spot[0] or use.role == "word", without_hanja
        )
        if use.headword in self._own and not any(e.entry.is_spelt(use.origins) for e in entries):
            senses = self._own_senses(use.headword)
            shares = senses.probabilities(self.traits_of(reading), reading.fit)
            entries[:] = [entry.scaled(1 - sum(shares)) for entry in entries]
            for share, (entry, _) in zip(shares, self._own[use.headword], strict=True):
                entries.append(ScoredEntry(share, entry, 0, [share]))
        if len(entries) > 1:
            entries.sort(key=lambda entry: -entry.probability)
        return reading

    def _examples_in(
        self, glossary: Sequence[OwnSense]
    ) -> dict[Headword, list[tuple[Entry, list[Reading]]]]:
        found = iter(self.read_examples([(e, s.headword) for s in glossary for e in s.examples]))
        examples: dict[Headword, list[tuple[Entry, list[Reading]]]] = {}
        for sense in glossary:
            readings = list(islice(found, len(sense.examples)))
            if lacking := [text for text, r in zip(sense.examples, readings, strict=True) if not r]:
                word, text = sense.entry.word, lacking[0]
                raise TaskError(f"{sense.source}: {word!r} is not in the example {text!r}")
            examples.setdefault(sense.headword, []).append(
                (sense.entry, list(filter(None, readings)))
            )
        return examples

    def _learnt(self, headword: Headword) -> OwnSenses:
        traits = [list(map(self.traits_of, readings)) for _, readings in self._own[headword]]
        return OwnSenses(traits, self.table.centres_of(headword))


def _consistent(readings: list[Reading]) -> list[Reading]:
    """Without the guesses that do not fit, and the words of an analysis that a rival has beaten."""
    kept = [r for r in readings if r.is_established or r.fit >= _LEAST_FIT_OF_A_GUESS]
    rivals = [reading.use for reading in kept if reading.use.role in ("rival", "respelt")]
    for rival in rivals:
        if any(reading.use is rival for reading in kept):
            kept = [reading for reading in kept if not _is_beaten_by(rival, reading.use)]
    return list(_with_parts(kept))


def _with_parts(readings: list[Reading]) -> Iterator[Reading]:
    whole = compound = None
    for reading in readings:
        if (use := reading.use).headword[1] not in LEXICAL:
            yield reading
            continue
        if use.first < use.last and use.role == "word":
            compound = reading
        elif compound and reading.without_hanja and use.end <= compound.use.end:
            # The hanja are the compound's, and hold only if the learners' dictionary's entry does.
            fit = sum(e.probability for e in compound.entries if e.entry.source != "standard")
            if fit < _LEAST_FIT_OF_A_GUESS:
                reading = reading._replace(entries=reading.without_hanja)
        if whole and use.end <= whole.end and use.end - use.start < whole.end - whole.start:
            reading = reading._replace(is_part=True)
        elif reading.best:
            whole = use
        yield reading


def _is_beaten_by(rival: Use, use: Use) -> bool:
    if use.role in ("rival", "respelt"):
        return rival.start < use.start < rival.end
    return use.start >= rival.start and use.morphemes[use.first] not in rival.morphemes
