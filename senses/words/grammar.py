"""Particles and endings, as the dictionary spells them."""

import unicodedata
from collections.abc import Iterator
from functools import cache

from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Headword
from koelmo.senses.words.uses import Use


def grammar_in(morphemes: list[Morpheme], dictionary: Dictionary) -> Iterator[Use]:
    for place, (form, tag, start, end, _, _) in enumerate(morphemes):
        if start < end and (tag[0] in "JE" or tag == "VCP"):
            listed = (word for word in _spellings(form, tag) if word in dictionary.headwords)
            if headword := next(listed, None):
                yield Use(start, end, headword, tag, morphemes, place, place)


@cache
def _spellings(form: str, tag: str) -> list[Headword]:
    """Best first. The dictionary lists few endings with the polite 요, which is a particle."""
    name = unicodedata.name(form[0], "")
    if "JONGSEONG" in name:  # the final consonant ᆫ is written as the letter ㄴ
        form = unicodedata.lookup(name.replace("JONGSEONG", "LETTER")) + form[1:]
    if tag[0] != "E":
        return [(form + "다" * (tag == "VCP"), "particle")]
    if tag == "EP":
        return [(f"-{form}-", "ending")]
    return [(f"-{form}", "ending"), (f"-{form.removesuffix('요')}", "ending")]
