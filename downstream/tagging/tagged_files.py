"""Reads a tagged file as texts with labelled spans."""

import logging
import unicodedata
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import get_args

from koelmo.downstream.tagging.spans import Example, trimmed
from koelmo.formats.rows import TokenUnit
from koelmo.formats.tagged import (
    CONLLU_COLUMNS,
    Sentence,
    bio_sentences,
    conllu_sentences,
    is_conllu,
)
from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import analyse

logger = logging.getLogger(__name__)

_LONGEST_USUAL_WORD = 20  # characters, on average
_LONGEST_USUAL_SENTENCE = 2000
# Kiwi's parts of speech for particles, endings, suffixes, the copula, full stops and commas.
_PARTICLE = "J"
_BOUND = (_PARTICLE, "E", "XS", "VCP", "SF", "SP")
_SENTENCES_SAMPLED = 200
# In UD Korean GSD, Kiwi finds a particle at the start of 17% of morphemes and of 1% of words.
_LEAST_PARTICLE_SHARE = 0.04


def read_examples(
    path: Path,
    encoding: str | None = None,
    tag: str = "upos",
    token_column: str | None = None,
    tokens: TokenUnit | None = None,
) -> tuple[list[Example], bool]:
    """The examples, and whether every word has a tag (as in CoNLL-U) or only entities do.

    `tag` is the column of tags: upos, xpos or deprel of CoNLL-U, or else a column's name or its
    number from 1. `token_column` and `tokens` override what is detected in a BIO file.
    """
    if tokens not in (None, *get_args(TokenUnit)):
        raise TaskError(f"tokens must be one of {', '.join(get_args(TokenUnit))}, not {tokens!r}")
    standard = tag.lower() in CONLLU_COLUMNS
    if standard and is_conllu(path, encoding):
        sentences, every_word = _conllu(path, encoding, tag.lower()), True
    else:
        sentences, every_word = bio_sentences(
            path,
            encoding,
            tag_column=None if standard else tag,
            token_column=token_column,
            unit=tokens,
        )
        sentences = _as_written(sentences, tokens)
    if not sentences:
        raise TaskError(f"{path}: holds no tagged sentence")
    examples = list(map(_example, sentences))
    _warn_if_unlike_text(path, examples)
    return examples, every_word


def _warn_if_unlike_text(path: Path, examples: list[Example]) -> None:
    """A tagger that learnt from such examples would score well on them, and badly on new text."""
    texts = [example.text for example in examples]
    if sum(map(len, texts)) > _LONGEST_USUAL_WORD * sum(text.count(" ") + 1 for text in texts):
        logger.warning("%s records hardly any spaces, which ordinary text has", path)
    longest = max(examples, key=lambda example: len(example.text))
    if len(longest.text) > _LONGEST_USUAL_SENTENCE:
        logger.warning(
            "%s, line %d: this sentence has %d characters. Put a blank line between sentences.",
            path,
            longest.line,
            len(longest.text),
        )


def _conllu(path: Path, encoding: str | None, tag: str) -> list[Sentence]:
    """Each word is a span of its own."""
    sentences = []
    for sentence in conllu_sentences(path, encoding, tag):
        if "_" in sentence.checked(path).tags:
            raise TaskError(
                f"{path}, line {sentence.line}: a word of this sentence has no {tag}. "
                "To learn another column, name it with --column."
            )
        sentences.append(replace(sentence, tags=[f"B-{label}" for label in sentence.tags]))
    return sentences


def _as_written(sentences: list[Sentence], unit: TokenUnit | None) -> list[Sentence]:
    """Where the file records no spaces, puts them where new text will have them."""
    unknown = [sentence for sentence in sentences if not sentence.spacing_known]
    if unit == "morphemes" or (unit is None and _are_morphemes(unknown)):
        joined = iter(_joined_into_words(unknown))
        return [sentence if sentence.spacing_known else next(joined) for sentence in sentences]
    return sentences


def _example(sentence: Sentence) -> Example:
    text, spans = "", list[tuple[int, int, str]]()
    for token, tag, space in zip(
        sentence.tokens, sentence.tags, sentence.spaces_after, strict=True
    ):
        start = len(text)
        text += unicodedata.normalize("NFC", token)
        letter, _, label = tag.partition("-")
        if letter == "I":
            spans[-1] = (spans[-1][0], len(text), label)
        elif letter == "B":
            spans.append((start, len(text), label))
        text += " " * space
    return Example(text.rstrip(" "), trimmed(text, spans), sentence.line)


def _are_morphemes(sentences: list[Sentence]) -> bool:
    """Whether particles are tokens of their own."""
    sample = sentences[:: len(sentences) // _SENTENCES_SAMPLED + 1]
    parts = [part for some in _parts_of_speech(sample) for part in some]
    return sum(part.startswith(_PARTICLE) for part in parts) > _LEAST_PARTICLE_SHARE * len(parts)


def _joined_into_words(sentences: list[Sentence]) -> list[Sentence]:
    """A tagger that learnt from 민수 는 would stumble on 민수는."""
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
