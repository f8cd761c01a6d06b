"""Sentences with their own tokens and tags: CoNLL-U, and BIO files of a token a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import conllu
import regex
from conllu.exceptions import ParseException

from koelmo.formats.errors import FileError
from koelmo.formats.text import NOT_TEXT, UNDECODABLE, marked_lines

_CONLLU_FIELDS = 10
_BIO_TAG = re.compile(r"O|([BIES])[-_](.+)", re.IGNORECASE)
_BIO_HEADER = re.compile(r"tag|label|ner|bio|iob|entity|태그|라벨|레이블|개체", re.IGNORECASE)
_CHARACTER = regex.compile(r"\X")
# The library accepts a row that has lost fields.
_CONLLU_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}\s*")

Lines = list[tuple[int, str]]


@dataclass(frozen=True)
class Sentence:
    line: int
    tokens: list[str]
    tags: list[str]
    spaces_after: list[bool]
    about: dict[str, str]  # its `# name = value` comments
    fault: str | None = None

    def checked(self, path: Path) -> "Sentence":
        if self.fault:
            raise FileError(f"{path}, line {self.line}: {self.fault}")
        return self


def conllu_sentences(
    path: Path, encoding: str | None = None, tag: str = "upos"
) -> Iterator[Sentence]:
    for block in _blocks(path, encoding):
        rows = [(number, line) for number, line in block if not line.startswith("#")]
        if not rows:
            continue
        if faulty := _undecodable(block) or _faulty(
            [number for number, line in rows if not _CONLLU_ROW.fullmatch(line)],
            f"is not a CoNLL-U row of {_CONLLU_FIELDS} fields with tabs between them",
        ):
            yield faulty
            continue
        try:
            [parsed] = conllu.parse("\n".join(line for _, line in block))
        except ParseException as error:
            yield Sentence(block[0][0], [], [], [], {}, str(error))
            continue
        words = [word for word in parsed if isinstance(word["id"], int)]
        yield Sentence(
            block[0][0],
            [word["form"] for word in words],
            [word.get(tag) or "_" for word in words],
            [(word.get("misc") or {}).get("SpaceAfter") != "No" for word in words],
            dict(parsed.metadata),
        )


def bio_sentences(path: Path, encoding: str | None = None) -> Iterator[Sentence]:
    """The token comes first and the tag last. KLUE's files have a character a line, spaces too."""
    for block in _blocks(path, encoding):
        rows, tags, bad = [], [], []
        for number, line in block:
            tag = _BIO_TAG.fullmatch((line.split() or [""])[-1]) if len(line) > 2 else None
            if line.startswith(("## ", "-DOCSTART-", "# ")) and not (
                tag and len(line.split()) == 2
            ):
                continue
            if tag:
                rows.append([field or " " for field in line.split("\t" if "\t" in line else " ")])
                tags.append(f"{tag[1].upper()}-{tag[2]}" if tag[1] else "O")
            elif number > 1 or not _BIO_HEADER.search(line):
                bad.append(number)
        advice = "is not a token followed by a tag such as B-PER, I-PER or O"
        if faulty := _undecodable(block) or _faulty(bad, advice):
            yield faulty
        elif rows:
            tokens = [row[_is_numbered(rows)] for row in rows]
            yield Sentence(block[0][0], tokens, tags, [True] * len(tokens), {})


def _is_numbered(rows: list[list[str]]) -> bool:
    """Whether a column of 1, 2, 3 or 0, 1, 2 stands before the tokens."""
    first = int(rows[0][0] == "1")
    return all(len(row) > 2 and row[0] == str(n) for n, row in enumerate(rows, first))


def is_spelt_out(sentences: list[Sentence]) -> bool:
    """Whether the tokens are a text's characters, with nothing between them."""
    return all(_CHARACTER.fullmatch(token) for sentence in sentences for token in sentence.tokens)


def _blocks(path: Path, encoding: str | None) -> Iterator[Lines]:
    lines = enumerate((line.rstrip("\n") for line in marked_lines(path, encoding)), 1)
    for filled, block in groupby(lines, lambda numbered: bool(numbered[1].strip())):
        if filled:
            yield list(block)


def _undecodable(block: Lines) -> Sentence | None:
    numbers = [number for number, line in block if UNDECODABLE in line]
    return _faulty(numbers, NOT_TEXT)


def _faulty(numbers: list[int], fault: str) -> Sentence | None:
    return Sentence(numbers[0], [], [], [], {}, fault) if numbers else None
