"""A use of a word, and what Kiwi's tags say about it."""

from typing import Literal, NamedTuple

from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.entries import Headword, WordClass

# The dictionary's parts of speech that go with each of Kiwi's tags.
PARTS_OF_SPEECH: dict[str, tuple[str, ...]] = {
    "NNG": ("명사",),
    "NNP": ("명사",),  # a name
    "NNB": ("의존 명사",),
    "NP": ("대명사",),
    "NR": ("수사",),
    "MM": ("관형사",),
    "MAG": ("부사",),
    "MAJ": ("부사",),  # a conjunction
    "IC": ("감탄사",),
    "VV": ("동사",),
    "VA": ("형용사",),
    "VCN": ("형용사",),  # 아니다
    "VX": ("보조 동사", "보조 형용사"),
}
NOUN_TAGS = frozenset({"NNG", "NNP", "NNB"})
VERB_TAGS = frozenset({"VV", "VA", "VX", "VCN"})

Role = Literal[
    "word",  # a morpheme, or several that are written as one word
    "joined",  # a word only if its context says so: 돌아 왔다, 바람을 피우다, 때로는, an idiom
    "inner",  # some syllables of a morpheme: 은행 in 한국은행
    "rival",  # a word of another analysis than Kiwi's best
    "respelt",  # a rival that takes the text to be misspelt
]


class Use(NamedTuple):
    """One way to read some characters of a sentence as a word."""

    start: int
    end: int  # for a verb, the end of the syllables that hold its stem
    headword: Headword
    tag: str
    morphemes: list[Morpheme]  # the analysis of the sentence in which it is this word
    first: int  # its first and last morpheme there
    last: int
    role: Role = "word"
    origins: frozenset[str] = frozenset()  # its hanja, where the text or a longer word gives them
    handicap: float = 0.0  # of a rival: how much less likely Kiwi finds it, in log probability


Spot = list[Use]  # the rival uses at one place, Kiwi's own choice first


def headword_of(morpheme: Morpheme) -> Headword | None:
    """Of a lexical morpheme."""
    if morpheme.tag in VERB_TAGS:
        return morpheme.form + "다", "verb"
    return (morpheme.form, "uninflected") if morpheme.tag in PARTS_OF_SPEECH else None


def stem_of(headword: Headword) -> str:
    return headword[0][:-1] if headword[1] == "verb" else headword[0]


def use_at(start: int, end: int, headword: Headword, morphemes: list[Morpheme]) -> Use | None:
    """A use of characters that Kiwi did not find as this word. None if it read nothing there."""
    inside = [place for place, m in enumerate(morphemes) if m.start < end and start < m.end]
    tag = _USUAL_TAG.get(headword[1], "NNG")
    return Use(start, end, headword, tag, morphemes, inside[0], inside[-1]) if inside else None


_USUAL_TAG: dict[WordClass, str] = {"verb": "VV", "particle": "JX", "ending": "EC"}
