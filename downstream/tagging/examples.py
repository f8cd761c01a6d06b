"""Reads a tagged file as texts with labelled spans."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from koelmo.downstream.errors import TaskError
from koelmo.downstream.tagging.spans import Example, trimmed
from koelmo.formats.rows import TokenUnit
from koelmo.formats.tagged import Sentence, bio_sentences, conllu_sentences, is_spelt_out
from koelmo.model.text.occurrences import PARTICLES

_BOUND = re.compile(rf"{PARTICLES}|[다고며었았였들]|습니다|[.,?!]")


def read_examples(
    path: Path,
    encoding: str | None = None,
    tag: str = "upos",
    *,
    token_column: str | None = None,
    tokens: TokenUnit | None = None,
) -> tuple[list[Example], bool]:
    """Also says whether every word has a tag (CoNLL-U), or only entities do (BIO)."""
    every_word = ".conllu" in (suffix.lower() for suffix in path.suffixes)
    read = conllu_sentences(path, encoding, tag) if every_word else bio_sentences(path, encoding)
    sentences = [sentence.checked(path) for sentence in read]
    if not sentences:
        raise TaskError(f"{path}: holds no tagged sentence")
    if every_word:
        for sentence in sentences:
            if "_" in sentence.tags:
                raise TaskError(
                    f"{path}, line {sentence.line}: a word of this sentence has no {tag}"
                )
    spaced = every_word or not is_spelt_out(sentences)
    if spaced and not every_word and _are_morphemes(sentences):
        sentences = list(map(_as_written, sentences))
    return [_example(sentence, spaced, every_word) for sentence in sentences], every_word


def _are_morphemes(sentences: list[Sentence]) -> bool:
    tokens = [unicodedata.normalize("NFC", token) for s in sentences for token in s.tokens]
    return sum(token in ("은", "는", "을", "를", "에") for token in tokens) > len(tokens) / 50


def _as_written(sentence: Sentence) -> Sentence:
    """A BIO file records no spaces. A tagger that learnt from 민수 는 would stumble on 민수는."""
    following = (unicodedata.normalize("NFC", token) for token in [*sentence.tokens[1:], "."])
    return replace(sentence, spaces_after=[not _BOUND.fullmatch(token) for token in following])


def _example(sentence: Sentence, spaced: bool, every_word: bool) -> Example:
    text, found = "", list[tuple[int, int, str]]()
    open_label = None
    for token, tag, space in zip(
        sentence.tokens, sentence.tags, sentence.spaces_after, strict=True
    ):
        start = len(text)
        text += unicodedata.normalize("NFC", token)
        place, _, label = ("S", "", tag) if every_word else tag.partition("-")
        if place in "IE" and label == open_label:
            found[-1] = (found[-1][0], len(text), label)
        elif label:
            found.append((start, len(text), label))
        open_label = label if place in "BI" else None
        text += " " * (spaced and space)
    return Example(text, trimmed(text, found))
