"""Passes over the text that cannot hold a word, which spares analysing it. It only over-selects."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import product

from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import LEXICAL, Headword
from koelmo.senses.words.uses import stem_of

_BETWEEN = r"(?:[가-힣]?[\s#]+|[을를이가])?"  # a stray space, or the particle in 바람을 피우다
_INITIALS = [chr(code) for code in range(ord("ᄀ"), ord("ᄒ") + 1)]
_FINALS = ["", *(chr(code) for code in range(ord("ᆨ"), ord("ᇂ") + 1))]
_ADDED_FINALS = ["", *"ᆫᆯᆷᆱᆸᆺᆻᆼᆿᇂ"]  # those that an ending, a particle or ㅋㅋ gives an open syllable
# The vowels that each can turn into where an ending or a particle is fused to it: 놓아 to 놔.
_FUSED = {"ᅡ": "ᅢ", "ᅥ": "ᅢᅦ", "ᅣ": "ᅤ", "ᅧ": "ᅤᅨ", "ᅩ": "ᅪᅬ", "ᅬ": "ᅫ", "ᅮ": "ᅯᅥ", "ᅳ": "ᅡᅥᅴ"}
_FUSED |= {"ᅵ": "ᅧᅦᅢᅨᅭ", "ᅱ": "ᅧ", "ᅢ": "ᅦ"}
_MAY_VANISH = "하이어아여엇지디르구"  # into the syllable before: 편치, 갖고, 뭐, 누가, 이뤄지다


def letters_of(headwords: Iterable[Headword], dictionary: Dictionary) -> re.Pattern[str]:
    """What any use of these words holds once it is composed, unless it is oddly misspelt."""
    patterns = []
    for word, word_class in headwords:
        parts = {entry.part_of_speech for entry in dictionary.entries_of((word, word_class))}
        forms = [word, *(form for form, meant in dictionary.respellings.items() if meant == word)]
        is_pronoun = not parts.isdisjoint(("대명사", "의존 명사"))  # they fuse too: 내, 게
        patterns += [_pattern((form, word_class), is_pronoun) for form in forms]
    return re.compile("|".join(patterns), re.IGNORECASE)


def _pattern(headword: Headword, is_pronoun: bool) -> str:
    letters = stem_of(headword).replace(" ", "").replace("#", "")
    if headword[1] not in LEXICAL or not letters or headword == ("하다", "verb"):
        return ""  # a particle, an ending or the light verb can hide in any syllable
    inflects, pieces = headword[1] == "verb" or is_pronoun, list[str]()
    for at, letter in enumerate(letters):
        following = letters[at + 1 : at + 2]
        if not "가" <= letter <= "힣":
            piece = re.escape(letter)
        elif not following:
            piece = _last_syllable(letter, inflects, is_verb=headword[1] == "verb", is_alone=not at)
        elif inflects and following in _MAY_VANISH:
            initial, vowel = list(unicodedata.normalize("NFD", letter))[:2]
            piece = _any_of([initial], vowel + _FUSED.get(vowel, ""), _FINALS)
        else:
            piece = letter
        pieces.append(f"(?:{piece})" + "?" * (inflects and at > 0 and letter in _MAY_VANISH))
    return _BETWEEN.join(pieces)


def _last_syllable(syllable: str, inflects: bool, *, is_verb: bool, is_alone: bool) -> str:
    initial, vowel, final = [*unicodedata.normalize("NFD", syllable), ""][:3]
    choices, vowels = [syllable], vowel + _FUSED.get(vowel, "") * inflects
    if not final or final == "ᇂ" or (final == "ᆺ" and inflects and not is_verb):
        choices.append(_any_of([initial], vowels, _ADDED_FINALS))
    elif is_verb and final == "ᆯ":
        choices.append(_any_of([initial], vowel, _ADDED_FINALS))
    elif is_verb and final in "ᆮᆸᆺ":  # irregular before a vowel: 걸어, 도와, 지어; and 자연스런
        choices.append(_any_of([initial], vowel, ["ᆯ" * (final == "ᆮ")]) + r"\s?[아-잏]")
        choices += [_any_of([initial], vowel, "ᆫᆯ")] * (final == "ᆸ" and not is_alone)
    elif is_verb and is_alone and initial == "ᄋ":  # it can take the consonant before it: 잖, 찮
        choices.append(_any_of(_INITIALS, vowel, [final]))
    return "|".join(choices)


def _any_of(initials: Iterable[str], vowels: Iterable[str], finals: Iterable[str]) -> str:
    jamo = map("".join, product(initials, vowels, finals))
    return f"[{unicodedata.normalize('NFC', ''.join(jamo))}]"
