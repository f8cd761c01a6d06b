"""Joins morphemes into words. A tagger that learnt from 민수 는 would stumble on 민수는."""

from dataclasses import replace
from itertools import accumulate

from koelmo.formats.tagged import Sentence
from koelmo.model.text.morphemes import analyse

# Kiwi's parts of speech for particles, endings, suffixes, the copula, full stops and commas.
_PARTICLE = "J"
_BOUND = (_PARTICLE, "E", "XS", "VCP", "SF", "SP")
_SENTENCES_SAMPLED = 200
# In UD Korean GSD, Kiwi finds a particle at the start of 17% of morphemes and of 1% of words.
_LEAST_PARTICLE_SHARE = 0.04


def are_morphemes(sentences: list[Sentence]) -> bool:
    """Whether particles are tokens of their own."""
    sample = sentences[:: len(sentences) // _SENTENCES_SAMPLED + 1]
    parts = [part for some in _parts_of_speech(sample) for part in some]
    return sum(part.startswith(_PARTICLE) for part in parts) > _LEAST_PARTICLE_SHARE * len(parts)


def joined_into_words(sentences: list[Sentence]) -> list[Sentence]:
    return [
        replace(sentence, spaces_after=[*(not p.startswith(_BOUND) for p in parts[1:]), False])
        for sentence, parts in zip(sentences, _parts_of_speech(sentences), strict=True)
    ]


def _parts_of_speech(sentences: list[Sentence]) -> list[list[str]]:
    """Of the morpheme that each token starts with, or "" where Kiwi starts none there."""
    result = []
    analyses = analyse([" ".join(sentence.tokens) for sentence in sentences])
    for sentence, morphemes in zip(sentences, analyses, strict=True):
        starting_at = {morpheme.start: morpheme.tag for morpheme in reversed(morphemes)}
        starts = accumulate((len(token) + 1 for token in sentence.tokens[:-1]), initial=0)
        result.append([starting_at.get(start, "") for start in starts])
    return result
