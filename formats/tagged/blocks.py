"""The lines of a BIO file as blocks of rows, told apart from its comments and its header."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

from koelmo.formats.delimited import has_quoting
from koelmo.formats.errors import FileError
from koelmo.formats.header import name_key
from koelmo.formats.rows import text_column
from koelmo.formats.tagged.schemes import holds_tags
from koelmo.formats.text import read_lines

TOKEN_NAME = re.compile(r"(words?|tokens?|form|word_form|chars?|단어|어절|토큰|형태소|음절)")
_TAG_NAME = re.compile(r"tag|label|entit|(?<![a-z])(ne(?![a-z])|ner|bio|iob)|태그|라벨|레이블|개체")
_DOCUMENT_START = "-DOCSTART-"
_LINES_SAMPLED = 500
_ROWS_SEARCHED = 10
_TITLE_LINES = 3


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    fields: list[str]
    spaced: bool  # split at spaces, so a token that holds one would have been cut

    def at(self, column: int) -> str:
        return self.fields[column] if column < len(self.fields) else ""


@dataclass
class Block:
    """The rows between two blank lines, and the comments among them."""

    rows: list[Line] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)


def read_blocks(
    path: Path, encoding: str | None, named: list[str]
) -> tuple[list[str], list[Block]]:
    """The header's names, if any, and the blocks below it. `named` are names that the user gave."""
    texts = list(read_lines(path, encoding))
    if next(filter(None, texts), "").replace(" ", "").startswith(('{"', "[{")):
        raise FileError(f"{path}: holds JSON. Save one token and its tag per line instead.")
    separator = _separator(texts)
    split = _splitter(texts, separator)
    lines = [
        Line(number, split(text), separator in "\t " and "\t" not in text)
        for number, text in enumerate(texts, 1)
    ]
    widths = Counter(len(line.fields) for line in lines if any(map(holds_tags, line.fields)))
    width = widths.most_common(1)[0][0] if widths else 0

    blocks = [Block()]
    for text, line in zip(texts, lines, strict=True):
        if line.spaced and text.startswith(" ") and 0 < len(line.fields) == width - 1:
            line.fields.insert(0, "")  # the token is itself a space
        if not any(line.fields) or _is_document_start(line, blocks[-1]):
            blocks.append(Block())
        elif _is_comment(text, line, blocks[-1], width, separator):
            blocks[-1].comments.append(text)
        else:
            blocks[-1].rows.append(line)

    header = _header([row for block in blocks for row in block.rows], named)
    if header:  # it comes again where files were concatenated
        blocks = [part for block in blocks for part in _below_header(block, header)]
    blocks = [block for block in blocks if block.rows]
    if header is None and len(blocks) > 1 and _is_title(blocks[0], width, separator):
        del blocks[0]
    return header.fields if header else [], blocks


def _is_title(block: Block, width: int, separator: str) -> bool:
    """A few lines, set apart from the rows, that have no columns and do not end in a tag."""

    def is_row(line: Line) -> bool:
        has_columns = len(line.fields) == width if separator == " " else not line.spaced
        return (has_columns and len(line.fields) > 1) or holds_tags(line.fields[-1])

    return width > 1 and len(block.rows) <= _TITLE_LINES and not any(map(is_row, block.rows))


def _separator(texts: list[str]) -> str:
    """A tab, or else the separator that sets tags apart on most lines."""
    sample = list(
        islice((text for text in texts if text.strip() and text[0] != "#"), _LINES_SAMPLED)
    )
    if 2 * sum("\t" in text for text in sample) >= len(sample):
        return "\t"

    def lines_with_tags(separator: str) -> int:
        rows = (text.replace('"', "").split(separator) for text in sample)
        return sum(len(row) > 1 and any(map(holds_tags, row)) for row in rows)

    best = max(("|||", ",", ";", "|", " "), key=lines_with_tags)
    return best if lines_with_tags(best) else " "


def _splitter(texts: list[str], separator: str) -> Callable[[str], list[str]]:
    quoted = separator in (",", ";", "|") or (
        separator == "\t" and has_quoting(lambda: (f"{text}\n" for text in texts))
    )

    def split(text: str) -> list[str]:
        if separator in "\t " and "\t" not in text:
            return [part for part in text.split(" ") if part] if text.strip() else []
        delimiter = "\t" if separator == " " else separator
        parts = (
            next(csv.reader([text], delimiter=delimiter))
            if quoted and '"' in text
            else text.split(delimiter)
        )
        fields = [part.strip() for part in parts]
        while fields and not fields[-1]:
            fields.pop()
        return fields

    return split


def _is_document_start(line: Line, block: Block) -> bool:
    """CoNLL-2003's marker. Inside a sentence, or as an entity, it is a token like any other."""
    first, *others = line.fields
    return first == _DOCUMENT_START and (
        "-X-" in others or (not block.rows and set(others) <= {"O", "-", _DOCUMENT_START})
    )


def _is_comment(text: str, line: Line, block: Block, width: int, separator: str) -> bool:
    """A line that starts with # is a row if it has the shape of one."""
    if text[0] in ";$":  # how the 2016 KLP corpus gives each sentence's text
        return separator == "\t" and line.spaced and not block.rows and len(line.fields) != width
    if not text.startswith(("#", '"#')):
        return False
    first, *others = line.fields
    if line.spaced:
        is_metadata = first == "#" and line.at(2) == "="
        return is_metadata or not (len(line.fields) == width and any(map(holds_tags, others)))
    if re.match("#+ ", first):  # KLUE's `## id<TAB>text`, unless it is a sentence with its tags
        return not any(holds_tags(cell) and " " in cell for cell in others)
    return not others and not block.rows


def _header(rows: list[Line], named: list[str]) -> Line | None:
    """The last row above the first tag that names a column. Any rows above it are a title."""
    top = takewhile(lambda row: not any(map(holds_tags, row.fields)), rows[:_ROWS_SEARCHED])
    wanted = set(map(name_key, named))

    def is_header(row: Line) -> bool:
        first, *others = names = list(map(name_key, row.fields))
        if wanted & set(names) or any(map(_TAG_NAME.search, others)):
            return True
        # In `label<TAB>PER`, label is a token.
        is_title = not others or (row.spaced and len(names) != len(rows[-1].fields))
        usual = text_column(None).usual_names
        names_tokens = any(name in usual or TOKEN_NAME.fullmatch(name) for name in others)
        return bool(_TAG_NAME.search(first)) and (is_title or names_tokens)

    return next(filter(is_header, reversed(list(top))), None)


def _below_header(block: Block, header: Line) -> Iterator[Block]:
    part = Block([], block.comments)
    for row in block.rows:
        if row.fields == header.fields and part.rows:
            yield part
            part = Block()
        elif row.fields != header.fields and row.number > header.number:
            part.rows.append(row)
    yield part
