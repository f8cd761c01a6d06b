"""What a sense table says of a use, and what every version of the table offers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Entry, Headword
from koelmo.senses.words.uses import Spot, Use


class ScoredEntry(NamedTuple):
    probability: float  # a spot's add up to less than 1: the rest is that none fits
    entry: Entry
    gloss: int  # the place of its best definition
    glosses: list[float] | None  # each definition's probability, if the table can tell

    def scaled(self, factor: float) -> "ScoredEntry":
        glosses = self.glosses and [factor * probability for probability in self.glosses]
        return ScoredEntry(factor * self.probability, self.entry, self.gloss, glosses)


class Table(Protocol):
    dictionary: Dictionary
    knows_definitions: bool  # and otherwise it gives probabilities for entries alone
    admits: Callable[[Use], bool] | None  # where it was not fitted to every kind of use

    def analyse(self, texts: Sequence[str]) -> list[list[Morpheme]]:
        """With the settings that the table was fitted to."""

    def score(
        self, texts: Sequence[str], spots: Sequence[Sequence[Spot]], embedder: Embedder
    ) -> tuple[list[list[ScoredEntry]], Floats]:
        """For every use of every text's spots, its entries and its sense vector."""

    def centres_of(self, headword: Headword) -> Floats:
        """The direction of each definition's examples, entry by entry. Zeros where unknown."""
