"""The words of one analysis: its morphemes, and the runs of them that the dictionary lists.

Kiwi splits many of the dictionary's words: 은행나무 into two nouns, 공부하다 into a noun and a
suffix, 돌아보다 into two verbs, 정말로 into a noun and a particle.
"""

from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Headword
from koelmo.senses.words.uses import (
    NOUN_TAGS,
    PARTS_OF_SPEECH,
    VERB_TAGS,
    Role,
    Use,
    headword_of,
)

_IN_A_NOUN = NOUN_TAGS | {"XPN", "XSN", "XR"}
_UNINFLECTED = _IN_A_NOUN | {"NP", "NR", "MM", "MAG", "XSM"}
_STARTS_A_WORD = _UNINFLECTED | VERB_TAGS | {"MAJ", "IC"}
_ENDS_A_VERB = {"VV": "VV", "VA": "VA", "VX": "VV", "XSV": "VV", "XSA": "VA"}  # and the word's tag
_SUFFIXES = ("XSV", "XSA", "XSN", "XSM")
_BEFORE_A_SPACED_VERB = NOUN_TAGS | {"MAG", "XR", "EC"}  # 잘 하다, 돌아 오다
_SUBJECT_OR_OBJECT = ("JKS", "JKO")
_MAX_MORPHEMES_PER_WORD = 4


def words_in(text: str, morphemes: list[Morpheme], dictionary: Dictionary) -> list[Use]:
    """In the text's order. A word of several morphemes comes first, and then its parts."""
    uses: list[Use] = []
    for place, morpheme in enumerate(morphemes):
        _, tag, start, end, _, _ = morpheme
        if start == end:
            continue
        if tag in _STARTS_A_WORD:
            uses += reversed(_compounds_from(place, text, morphemes, dictionary))
            headword = _as_written(morpheme, text, dictionary) or headword_of(morpheme)
            # The Standard dictionary has a rare word for most short names, and for most syllables.
            is_rare_word = tag in VERB_TAGS or end - start > (3 if tag == "NNP" else 1)
            if headword in dictionary.headwords or (
                headword and is_rare_word and dictionary.lists(headword)
            ):
                uses.append(Use(start, end, headword, tag, morphemes, place, place))
        elif tag in _ENDS_A_VERB and uses and uses[-1].last == place - 1:
            # A listed noun and 하다, where the dictionary lacks the verb that they make.
            headword = (morpheme.form + "다", "verb")
            if headword in dictionary.headwords and all(u.last < place for u in uses[-4:]):
                uses.append(Use(start, end, headword, _ENDS_A_VERB[tag], morphemes, place, place))
    return uses


def _as_written(morpheme: Morpheme, text: str, dictionary: Dictionary) -> Headword | None:
    """Kiwi reads the 내 of 내가 as 나, but the dictionary has an entry for that form."""
    if morpheme.tag != "NP" or not text.startswith("가", morpheme.end):
        return None
    written: Headword = (text[morpheme.start : morpheme.end], "uninflected")
    return written if is_listed_as(written, "NP", dictionary) else None


def _compounds_from(
    first: int, text: str, morphemes: list[Morpheme], dictionary: Dictionary
) -> list[Use]:
    """Shortest first."""
    head, found = morphemes[first], list[Use]()
    is_uninflected, spaces = head.tag in _UNINFLECTED, 0

    def add(word: Headword, tag: str, role: Role) -> None:
        found.append(Use(head.start, tail.end, word, tag, morphemes, first, last, role))

    for last in range(first + 1, min(first + _MAX_MORPHEMES_PER_WORD, len(morphemes))):
        before, tail = morphemes[last - 1], morphemes[last]
        if (spaces := spaces + (tail.start > before.end)) > 1:
            break
        written = text[head.start : tail.start]
        stem = ("".join(written.split()) if spaces else written) + tail.form
        is_uninflected = is_uninflected and tail.tag in _UNINFLECTED
        is_derived = not spaces and tail.tag in _SUFFIXES and head.tag != "NNP"
        if tail.tag == "XPN":
            break
        is_verb = tail.tag in _ENDS_A_VERB
        meant = dictionary.respellings.get(stem + "다" * is_verb, "")  # 몇일, 어의없다
        word: Headword = (meant, "verb" if is_verb else "uninflected")
        is_whole = is_verb or is_uninflected or tail.tag == "ETN"
        if meant and is_whole and not spaces and word in dictionary.headwords:
            add(word, _ENDS_A_VERB.get(tail.tag, "NNG"), "joined")
        elif is_uninflected:
            word = (stem, "uninflected")
            tag = "MAG" if tail.tag in ("MAG", "XSM") else "NNG"
            if spaces and (written + tail.form, "uninflected") in dictionary.headwords:
                add((written + tail.form, "uninflected"), tag, "word")  # 의료 보험
            elif word in dictionary.headwords or (is_derived and dictionary.lists(word)):
                add(word, tag, "joined" if spaces or head.tag not in _IN_A_NOUN else "word")
        elif verb_tag := _ENDS_A_VERB.get(tail.tag):
            word = (stem + "다", "verb")
            if word not in dictionary.headwords and before.tag == "EC":  # 이뤄지다 is 이루어지다
                word = ("".join(m.form for m in morphemes[first : last + 1]) + "다", "verb")
            is_split = last == first + 2 and before.tag in _SUBJECT_OR_OBJECT and head.tag == "NNG"
            if is_split and tail.form not in ("하", "되"):
                split: Headword = (head.form + tail.form + "다", "verb")
                if split in dictionary.headwords:
                    add(split, verb_tag, "joined")  # 바람을 피우다 is 바람피우다
            if not spaces:
                if word in dictionary.headwords or (is_derived and dictionary.lists(word)):
                    add(word, verb_tag, "word")
            elif word in dictionary.headwords and before.tag in _BEFORE_A_SPACED_VERB:
                add(word, verb_tag, "joined")
        elif tail.tag == "NNG" and before.tag == "ETM" and last == first + 2 and not spaces:
            if is_listed_as(word := (stem, "uninflected"), "NNG", dictionary):
                add(word, "NNG", "word")  # 큰일, or 선배 taken for a form of 서다 and 배
            break
        elif tail.tag == "NNB" and before.tag == "ETM":  # 볼만하다
            continue
        elif spaces or tail.tag[0] not in "JEV":
            break
        elif tail.end - head.start > 1 and not text[tail.end : tail.end + 1].isalpha():
            # With a particle or an ending, only an adverb or a determiner: 할 수도 has no 수도.
            word, tag = (text[head.start : tail.end], "uninflected"), "MAG"
            if is_listed_as(word, tag := "MM" if tail.tag == "ETM" else tag, dictionary):
                add(word, tag, "joined")
    return found


def is_listed_as(headword: Headword, tag: str, dictionary: Dictionary) -> bool:
    entries = dictionary.headwords.get(headword, ())
    return any(entry.part_of_speech in PARTS_OF_SPEECH[tag] for entry in entries)
