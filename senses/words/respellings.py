"""Misspellings and contractions so common that Kiwi knows them as morphemes: 케익, 넘."""

from collections.abc import Iterator

from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Headword
from koelmo.senses.words.uses import Use, headword_of, stem_of


class Respeller:
    def __init__(self, dictionary: Dictionary) -> None:
        # A form that is also a word is only a rival: 잇다 is often meant as 있다, but not always.
        self._always, self._sometimes = dict[Headword, Headword](), dict[Headword, Headword]()
        for form, word in dictionary.respellings.items():
            for meant in dictionary.headwords_of(word):
                is_a_word = (written := (form, meant[1])) in dictionary.headwords
                (self._sometimes if is_a_word else self._always)[written] = meant
        self._forms = set(map(stem_of, [*self._always, *self._sometimes]))

    def respelt(self, morphemes: list[Morpheme]) -> list[Morpheme]:
        for place, meant in self._found(morphemes, self._always):
            morphemes = _with(meant, place, morphemes)
        return morphemes

    def rivals(self, morphemes: list[Morpheme]) -> Iterator[Use]:
        for place, meant in self._found(morphemes, self._sometimes):
            _, tag, start, end, _, _ = morphemes[place]
            yield Use(
                start, end, meant, tag, _with(meant, place, morphemes), place, place, "respelt"
            )

    def _found(
        self, morphemes: list[Morpheme], table: dict[Headword, Headword]
    ) -> Iterator[tuple[int, Headword]]:
        for place, m in enumerate(morphemes):
            written = m.form in self._forms and m.tag != "NNP" and headword_of(m)
            if written and written in table and m.start < m.end:
                yield place, table[written]


def _with(meant: Headword, place: int, morphemes: list[Morpheme]) -> list[Morpheme]:
    respelt = morphemes[place]._replace(form=stem_of(meant))
    return [*morphemes[:place], respelt, *morphemes[place + 1 :]]
