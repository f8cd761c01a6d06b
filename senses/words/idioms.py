"""The places where an idiom's words stand together. Whether they mean it is the table's to say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.entries import IdiomPattern
from koelmo.senses.words.uses import PARTS_OF_SPEECH, Use

_LEXICAL_TAGS = {*PARTS_OF_SPEECH, "XR", "XPN", "XSV", "XSA"}
_CASE_PARTICLES = ("JKS", "JKO", "JKB", "JKG")
_MAY_INTERRUPT = ("MAG", "XSN", "VCP", "J", "E")  # 발이 정말 넓다
_LONGEST_INTERRUPTION = 4  # morphemes


def pattern_of(phrase: str, morphemes: list[Morpheme]) -> IdiomPattern:
    """`morphemes` are those of one wording of the phrase."""
    places = [place for place, m in enumerate(morphemes) if m.tag in _LEXICAL_TAGS]
    particles = [_case_after(place, morphemes) for place in places]
    return IdiomPattern(phrase, [morphemes[place].form for place in places], particles)


class IdiomFinder:
    def __init__(self, patterns: Iterable[IdiomPattern]) -> None:
        by_first_word = defaultdict(list)
        for pattern in patterns:
            by_first_word[pattern.words[0]].append(pattern)
        self._by_first_word = dict(by_first_word)

    def idioms_in(self, morphemes: list[Morpheme]) -> Iterator[Use]:
        forms = {m.form for m in morphemes}
        for first, head in enumerate(morphemes):
            if head.tag not in _LEXICAL_TAGS:
                continue
            ends = {
                pattern.phrase: last
                for pattern in self._by_first_word.get(head.form, ())
                if pattern.words[-1] in forms and (last := _last_of(pattern, first, morphemes))
            }
            for phrase, last in ends.items():
                end, tag = morphemes[last].end, morphemes[last].tag
                if head.start < end:
                    yield Use(
                        head.start, end, (phrase, "idiom"), tag, morphemes, first, last, "joined"
                    )


def _last_of(pattern: IdiomPattern, place: int, morphemes: list[Morpheme]) -> int | None:
    """The last morpheme of the idiom that starts at `place`, if it does."""
    for word, particle in zip(pattern.words[1:], pattern.particles, strict=False):
        if (case := _case_after(place, morphemes)) and particle and case != particle:
            return None
        for place in range(place + 1, min(place + 2 + _LONGEST_INTERRUPTION, len(morphemes))):  # noqa: B020
            if morphemes[place].form == word and morphemes[place].tag in _LEXICAL_TAGS:
                break
            if not morphemes[place].tag.startswith(_MAY_INTERRUPT):
                return None
        else:
            return None
    return place


def _case_after(place: int, morphemes: list[Morpheme]) -> str:
    tag = morphemes[place + 1].tag if place + 1 < len(morphemes) else ""
    return "JKS" if tag == "JKC" else tag if tag in _CASE_PARTICLES else ""
