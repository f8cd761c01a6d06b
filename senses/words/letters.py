"""Passes over the text that cannot hold a word, which spares analysing it. It only over-selects."""

import re
import unicodedata
from collections.abc import Iterable

from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import LEXICAL, Headword
from koelmo.senses.words.uses import stem_of

_ENDINGS = "어아여"
_FINALS = 28  # Unicode has this many syllables in a row that differ in the final consonant alone
_BETWEEN = r"(?:[가-힣]?[\s#]+|[을를이가])?"  # a stray space, or the particle in 바람을 피우다
# The vowels that each can turn into where an ending or a particle is fused to it: 놓아 to 놔.
_FUSED = {"ᅡ": "ᅢ", "ᅥ": "ᅢᅦ", "ᅣ": "ᅤ", "ᅧ": "ᅤᅨ", "ᅩ": "ᅪ", "ᅬ": "ᅫ", "ᅮ": "ᅯᅥ", "ᅳ": "ᅡᅥᅴ"}
_FUSED |= {"ᅵ": "ᅧᅦᅢ", "ᅱ": "ᅧ", "ᅢ": "ᅦ"}


def letters_of(headwords: Iterable[Headword], dictionary: Dictionary) -> re.Pattern[str]:
    """What any use of these words holds once it is composed, unless it is oddly misspelt."""
    patterns = []
    for word, word_class in headwords:
        parts = {entry.part_of_speech for entry in dictionary.entries_of((word, word_class))}
        forms = [word, *(form for form, meant in dictionary.respellings.items() if meant == word)]
        is_pronoun = not parts.isdisjoint(
            ("대명사", "의존 명사")
        )  # they fuse with particles: 내, 게
        patterns += [_pattern((form, word_class), is_pronoun) for form in forms]
    return re.compile("|".join(patterns), re.IGNORECASE)


def _pattern(headword: Headword, is_pronoun: bool) -> str:
    letters = stem_of(headword).replace(" ", "").replace("#", "")
    if headword[1] not in LEXICAL or not letters:
        return ""  # a particle or an ending can hide in any syllable
    if headword[1] == "uninflected" and not is_pronoun:
        return _BETWEEN.join([*map(re.escape, letters[:-1]), _like(letters[-1], fused=False)])
    *start, last = list(letters)
    if start and _may_vanish(last):
        *start, last = start
    if start and last in _ENDINGS:
        *start, last = start
    # An ending inside a compound verb fuses too: 이루어지 to 이뤄지.
    pieces = [
        _like(syllable, fused=True) + "?" * (syllable in _ENDINGS and at > 0)
        for at, syllable in enumerate(start)
    ]
    return _BETWEEN.join([*pieces, _like(last, fused=True)]) + _after_a_consonant(letters)


def _after_a_consonant(stem: str) -> str:
    """A stem such as 않 can take the consonant of the syllable before it: 잖, 찮."""
    initial, *rest = list(unicodedata.normalize("NFD", stem))
    if initial != "ᄋ" or len(stem) > 1 or len(rest) < 2:
        return ""
    initials = map(chr, range(ord("ᄀ"), ord("ᄒ") + 1))
    return "".join("|" + unicodedata.normalize("NFC", other + "".join(rest)) for other in initials)


def _may_vanish(syllable: str) -> bool:
    """As 하 does in 편치, 지 in 갖고, and 엇 in 뭐."""
    jamo = unicodedata.normalize("NFD", syllable)
    return jamo[0] == "ᄋ" or len(jamo) < 3


def _like(syllable: str, *, fused: bool) -> str:
    """The syllable with any final consonant and, if it may be `fused`, with other vowels."""
    if not "가" <= syllable <= "힣":
        return re.escape(syllable)
    initial, vowel = list(unicodedata.normalize("NFD", syllable))[:2]
    firsts = [
        unicodedata.normalize("NFC", initial + v) for v in vowel + _FUSED.get(vowel, "") * fused
    ]
    return "[" + "".join(f"{first}-{chr(ord(first) + _FINALS - 1)}" for first in firsts) + "]"
