"""Removes what a tokenizer or an analyser wrote onto a file's tokens."""

import re
from dataclasses import replace

from koelmo.formats.tagged.sentence import Sentence

_PART_OF_SPEECH = re.compile(r"(?<=.)/[A-Z][A-Z_]+(\+|$)")  # 민수/NNP, or 민수/NNP+는/JX
_WORD_PIECE = re.compile(r"##\w")
_WORD_START = "▁"  # SentencePiece's
# Marks are text, such as a hashtag, unless a file has them throughout.
_LEAST_ANALYSED_SHARE = 0.9
_LEAST_PIECE_SHARE = 0.1
_LEAST_WORD_PIECES = 2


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
