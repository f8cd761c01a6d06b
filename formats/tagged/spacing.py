"""Restores a BIO file's text: where it had spaces, and its tokens without a tool's marks."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import regex

from koelmo.formats.errors import FileError
from koelmo.formats.rows import TokenUnit
from koelmo.formats.tagged.sentence import Sentence

CHARACTER = regex.compile(r"\X")
_SPACE_NAME = re.compile(r"\s*|[▁␣]|<(sp|space)>|\[(sp|space)\]", re.IGNORECASE)
_COMMENT_START = re.compile(r"#+\s*(text\s*=)?|;")
# Where spaces are tokens, they are about a quarter of all tokens. A few are empty cells, or text.
_LEAST_SPACE_SHARE = 0.05
_LEAST_UNDERSCORE_SHARE = 0.15
_ENOUGH_UNDERSCORES = 10
_PART_OF_SPEECH = re.compile(r"(?<=.)/[A-Z][A-Z_]+(\+|$)")  # 민수/NNP, or 민수/NNP+는/JX
_WORD_PIECE = re.compile(r"##\w")
_WORD_START = "▁"  # SentencePiece's
# Marks are text, such as a hashtag, unless a file has them throughout.
_LEAST_ANALYSED_SHARE = 0.9
_LEAST_PIECE_SHARE = 0.1
_LEAST_WORD_PIECES = 2


def spaces_in_comments(tokens: Sequence[str], comments: Sequence[str]) -> list[bool] | None:
    """The spacing of a comment, such as `# text = ...`, that spells out exactly these tokens."""
    if not comments:
        return None
    letters = ["".join(unicodedata.normalize("NFC", token).split()) for token in tokens]
    if not all(letters):
        return None
    for comment in comments:
        text = _COMMENT_START.sub("", comment, count=1)
        words = unicodedata.normalize("NFC", text).split()
        if "".join(words) == "".join(letters):
            word_ends = set(accumulate(map(len, words)))
            return [end in word_ends for end in accumulate(map(len, letters))]
    return None


def with_spacing(path: Path, sentences: list[Sentence], unit: TokenUnit | None) -> list[Sentence]:
    """Tokens that are characters, or that have space tokens among them, need no spaces added."""
    sentences = [
        replace(
            s,
            tokens=[" " if token and _SPACE_NAME.fullmatch(token) else token for token in s.tokens],
        )
        for s in sentences
    ]
    unknown = [sentence for sentence in sentences if not sentence.spacing_known]
    tokens = [token for sentence in unknown for token in sentence.tokens]
    if not tokens:
        return sentences
    spelt_out = unit == "characters" or (not unit and all(map(CHARACTER.fullmatch, set(tokens))))
    underscores = " " not in tokens and (spelt_out or _underscores_are_spaces(path, unknown, unit))
    if not (spelt_out or underscores or tokens.count(" ") >= _LEAST_SPACE_SHARE * len(tokens)):
        return sentences

    def joined(sentence: Sentence) -> Sentence:
        tokens = [" " if underscores and token == "_" else token for token in sentence.tokens]
        return replace(
            sentence, tokens=tokens, spaces_after=[False] * len(tokens), spacing_known=True
        )

    return [sentence if sentence.spacing_known else joined(sentence) for sentence in sentences]


def _underscores_are_spaces(path: Path, sentences: list[Sentence], unit: TokenUnit | None) -> bool:
    # A sentence neither starts nor ends with a space.
    count = sum(sentence.tokens[1:-1].count("_") for sentence in sentences)
    total = sum(len(sentence.tokens) for sentence in sentences)
    if unit == "words" or count <= _LEAST_UNDERSCORE_SHARE * total:
        return False
    if unit is None and count < _ENOUGH_UNDERSCORES:
        raise FileError.at(
            path,
            next(sentence.line for sentence in sentences if "_" in sentence.tokens),
            "the token _ in this sentence may stand for a space. "
            "Pass --tokens morphemes if it does, or --tokens words if it is text.",
        )
    return True


def without_parts_of_speech(sentences: list[Sentence]) -> list[Sentence]:
    tokens = [token for sentence in sentences for token in sentence.tokens if token.strip("_ ")]
    if sum(bool(_PART_OF_SPEECH.search(t)) for t in tokens) <= _LEAST_ANALYSED_SHARE * len(tokens):
        return sentences
    return [replace(s, tokens=[_PART_OF_SPEECH.sub("", t) for t in s.tokens]) for s in sentences]


def with_subwords_joined(sentences: list[Sentence]) -> list[Sentence]:
    tokens = [token for sentence in sentences for token in sentence.tokens]
    enough = _LEAST_PIECE_SHARE * len(tokens)
    if sum(token.startswith(_WORD_START) and token != _WORD_START for token in tokens) > enough:
        return list(map(_from_sentencepiece, sentences))
    pieces = sum(bool(_WORD_PIECE.match(token)) for token in tokens)
    opens_a_sentence = any(_WORD_PIECE.match(sentence.tokens[0]) for sentence in sentences)
    if pieces > enough and pieces >= _LEAST_WORD_PIECES and not opens_a_sentence:
        return list(map(_from_wordpiece, sentences))
    return sentences


def _from_sentencepiece(sentence: Sentence) -> Sentence:
    tokens = [token.removeprefix(_WORD_START) for token in sentence.tokens]
    spaces = [token.startswith(_WORD_START) for token in sentence.tokens[1:]]
    return replace(sentence, tokens=tokens, spaces_after=[*spaces, False], spacing_known=True)


def _from_wordpiece(sentence: Sentence) -> Sentence:
    tokens = [token[2:] if _WORD_PIECE.match(token) else token for token in sentence.tokens]
    spaces = [not _WORD_PIECE.match(token) for token in sentence.tokens[1:]]
    return replace(sentence, tokens=tokens, spaces_after=[*spaces, False], spacing_known=True)
