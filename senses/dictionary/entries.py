"""A dictionary's entry, and the classes of words that get senses."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import regex

# An analyser often takes an adverb for a noun, or a pronoun for a determiner, but seldom a word of
# one of these classes for a word of another. So a use is weighed against its whole class.
WordClass = Literal["uninflected", "verb", "particle", "ending", "idiom"]
Headword = tuple[str, WordClass]
Source = Literal["learners", "standard", "glossary"]

# The parts of speech that get senses, by the dictionary's names. Affixes do not.
WORD_CLASSES: dict[str, WordClass] = {
    "명사": "uninflected",  # noun
    "의존 명사": "uninflected",  # bound noun
    "동사": "verb",
    "형용사": "verb",  # adjective, which conjugates as a verb does
    "보조 동사": "verb",  # auxiliary verb
    "보조 형용사": "verb",  # auxiliary adjective
    "대명사": "uninflected",  # pronoun
    "수사": "uninflected",  # numeral
    "관형사": "uninflected",  # determiner
    "부사": "uninflected",  # adverb
    "감탄사": "uninflected",  # interjection
    "조사": "particle",
    "어미": "ending",
    "관용구": "idiom",
}
LEXICAL = ("uninflected", "verb")  # the classes of words, as against grammar and idioms
LEVELS = (None, "고급", "중급", "초급")  # by `Entry.level`
HANJA = regex.compile(r"\p{Han}+")

_LINK = "https://krdict.korean.go.kr/dicSearch/SearchView?ParaWordNo="
_SOURCE_OF_PREFIX: dict[str, Source] = {"standard": "standard", "glossary": "glossary"}


class Entry(NamedTuple):
    """One homograph of a word. Its `glosses` define its related senses."""

    id: str  # a number in the learners' dictionary; any other kind is named before a colon
    word: str
    part_of_speech: str | None  # our copy of the Standard dictionary seldom has it
    origin: str | None  # its hanja or foreign spelling; variants are joined by "/"
    level: int  # 3 for a beginner's word, 2 intermediate, 1 advanced, 0 for the rest
    example_count: int  # in the whole dictionary, of which only some are bundled
    glosses: Sequence[str | None]  # an idiom has only English
    pronunciation: str | None = None
    # Each has an item for each gloss, or is empty.
    english: Sequence[str | None] = ()
    english_definitions: Sequence[str | None] = ()

    @property
    def source(self) -> Source:
        return _SOURCE_OF_PREFIX.get(self.id.partition(":")[0], "learners")

    @property
    def link(self) -> str | None:
        return _LINK + self.id if self.id.isdecimal() else None

    @property
    def origins(self) -> list[str]:
        """Each variant, spelt out: 嫉妬/嫉妒하다 gives 嫉妬하다 and 嫉妒하다."""
        *first, last = (self.origin or "").split("/")
        return [variant + last[len(variant) :] for variant in (*first, last) if variant]

    def name_of(self, place: int) -> str:
        """Of a definition, as `--sense` takes it."""
        return f"{self.id}.{place + 1}" if len(self.glosses) > 1 else self.id

    def is_spelt(self, hanja: Iterable[str]) -> bool:
        """Whether its origin starts with one of these."""
        return any(origin.startswith(tuple(hanja)) for origin in self.origins)

    @property
    def word_class(self) -> WordClass | None:
        if self.part_of_speech:
            return WORD_CLASSES.get(self.part_of_speech)
        return "verb" if len(self.word) > 1 and self.word.endswith("다") else "uninflected"


class IdiomPattern(NamedTuple):
    """One wording of an idiom."""

    phrase: str
    words: list[str]  # the form of each of its lexical morphemes
    particles: list[str]  # the tag of the particle after each, or ""
