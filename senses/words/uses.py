"""The dictionary's words among a text's morphemes."""

from collections.abc import Iterator
from typing import NamedTuple

from koelmo.model.text.morphemes import Morpheme, composed
from koelmo.senses.dictionary.entries import Dictionary, Entry, Headword

NOUN_TAGS = frozenset({"NNG", "NNP", "NNB"})
VERB_TAGS = frozenset({"VV", "VA", "VX", "VCN"})

# Kiwi splits many of the dictionary's words: 은행나무 into two nouns, 공부하다 into a noun and a
# suffix, 돌아보다 into two verbs. These tags say which runs of morphemes may be one word.
IN_A_NOUN = NOUN_TAGS | {"XPN", "XSN", "XR"}
_STARTS_A_VERB = IN_A_NOUN | VERB_TAGS | {"MAG"}
_ENDS_A_VERB = {"VV": "VV", "VA": "VA", "VX": "VV", "XSV": "VV", "XSA": "VA"}  # and the word's tag
_MAX_MORPHEMES_PER_WORD = 4


class Use(NamedTuple):
    """One occurrence of a word in a text."""

    start: int
    end: int  # for a verb, the end of the syllables that hold its stem
    headword: Headword
    tag: str
    first: int  # its first and last morpheme, by their places in the text's analysis
    last: int
    origins: frozenset[str] = frozenset()  # its hanja, where a longer word that holds it has any


def headword_of(morpheme: Morpheme) -> Headword | None:
    if morpheme.tag in NOUN_TAGS:
        return morpheme.form, "noun"
    return (morpheme.form + "다", "verb") if morpheme.tag in VERB_TAGS else None


def dictionary_uses(text: str, morphemes: list[Morpheme], dictionary: Dictionary) -> list[Use]:
    """In the text's order. A word of several morphemes comes first, and then its parts."""
    uses = []
    hanja_of_part: dict[int, frozenset[str]] = {}
    for place, morpheme in enumerate(morphemes):
        for compound in reversed(list(compounds_from(place, text, morphemes))):
            if entries := dictionary.headwords.get(compound.headword):
                uses.append(compound)
                for part in range(place, compound.last + 1):
                    offset = sum(len(m.form) for m in morphemes[place:part])
                    if found := hanja_within(entries, offset, len(morphemes[part].form)):
                        hanja_of_part[part] = found
        headword = headword_of(morpheme)
        if headword and headword in dictionary.headwords and morpheme.start < morpheme.end:
            origins = hanja_of_part.get(place, frozenset())
            uses.append(
                Use(morpheme.start, morpheme.end, headword, morpheme.tag, place, place, origins)
            )
    return uses


def compounds_from(first: int, text: str, morphemes: list[Morpheme]) -> Iterator[Use]:
    """Each run of morphemes from `first` that could be one word, shortest first."""
    head = morphemes[first]
    if head.tag not in _STARTS_A_VERB:
        return
    is_noun = head.tag in IN_A_NOUN
    for last in range(first + 1, min(first + _MAX_MORPHEMES_PER_WORD, len(morphemes))):
        tail = morphemes[last]
        is_noun = is_noun and tail.tag in IN_A_NOUN
        spaced = tail.start > morphemes[last - 1].end
        if spaced and not is_noun:  # only nouns, such as 의료 보험, are listed with a space
            return
        if is_noun or tail.tag in _ENDS_A_VERB:
            stem = composed(text[head.start : tail.start]) + tail.form
            if is_noun:
                yield Use(head.start, tail.end, (stem, "noun"), "NNG", first, last)
            else:
                tag = _ENDS_A_VERB[tail.tag]
                yield Use(head.start, tail.end, (stem + "다", "verb"), tag, first, last)


def use_at(start: int, end: int, headword: Headword, morphemes: list[Morpheme]) -> Use | None:
    """A use of characters that Kiwi did not find as this word. None if it read nothing there."""
    inside = [place for place, m in enumerate(morphemes) if m.start < end and start < m.end]
    tag = "NNG" if headword[1] == "noun" else "VV"
    return Use(start, end, headword, tag, inside[0], inside[-1]) if inside else None


def hanja_within(entries: list[Entry], start: int, length: int) -> frozenset[str]:
    """How these entries' origins spell some of their syllables: 銀杏 for the start of 은행나무."""
    return frozenset(
        origin[start : start + length]
        for entry in entries
        for origin in entry.origins
        if len(origin) == len(entry.word) and not origin.isascii()
        if origin[start : start + length] not in entry.word
    )
