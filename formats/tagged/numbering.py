"""Columns that number a BIO file's tokens, words or sentences, and so say where each one ends."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from koelmo.formats.errors import FileError
from koelmo.formats.header import name_key
from koelmo.formats.rows import TokenUnit
from koelmo.formats.tagged.blocks import Block
from koelmo.formats.tagged.columns import is_numbers

_SENTENCE_ID = re.compile(r"(sent|sentence|문장)[ _-]?(id|idx|no|num|number|#|번호)?")
_WORD_RANGE = re.compile(r"[0-9]+[-.][0-9]+")
_MOST_MORPHEMES_PER_WORD = 4  # on average


def split_into_sentences(
    path: Path, blocks: list[Block], names: Sequence[str], token_column: int, unit: TokenUnit | None
) -> tuple[list[Block], int | None]:
    """One block per sentence, and the column that numbers each morpheme's word, if there is one."""
    ids = {column for column, name in enumerate(names) if _SENTENCE_ID.fullmatch(name_key(name))}
    word_column = None
    for column in sorted((ids | set(range(token_column))) - {token_column}):
        cells = _cells(blocks, column)
        if column in ids:
            blocks = list(_split(_merged(blocks, column, str.__eq__), column, str.__ne__))
        elif not is_numbers(cells):
            if len(blocks) == 1 and _count_runs(cells) == len(set(cells) - {""}) <= len(cells) / 2:
                blocks = list(_split(blocks, column, str.__ne__))
        elif any(map(str.isdecimal, cells)):
            blocks, numbers_words = _by_numbers(path, _without_ranges(blocks, column), column, unit)
            word_column = column if numbers_words else word_column
    return blocks, word_column


def _by_numbers(
    path: Path, blocks: list[Block], column: int, unit: TokenUnit | None
) -> tuple[list[Block], bool]:
    """Also says whether the column numbers words."""
    cells = _cells(blocks, column)
    if not all(cells):  # only a sentence's first token has its number
        return list(_split(blocks, column, str.__ne__)), False
    runs = list(_split(blocks, column, lambda a, b: int(b) < int(a)))
    repeats = {a.at(column) == b.at(column) for run in runs for a, b in pairwise(run.rows)}
    restarts = [int(run.rows[0].at(column)) <= 1 for run in runs]
    if repeats == {True}:  # it numbers the blocks themselves
        return blocks, False
    if True not in repeats:  # it numbers tokens, within each sentence or through the whole file
        if not any(restarts[1:]):
            return blocks, False
        return _merged(runs, column, lambda a, b: int(b) == int(a) + 1 > 1), False

    words = sum(_count_runs(_cells([run], column)) for run in runs)
    evident = len(runs) > 1 and len(cells) < _MOST_MORPHEMES_PER_WORD * words
    if all(restarts) and (evident or unit in ("morphemes", "characters")):
        return runs, True
    if not all(restarts) or unit == "words":
        return list(_split(blocks, column, str.__ne__)), False
    raise FileError.at(
        path,
        blocks[0].rows[0].number,
        f"column {column + 1} may number sentences or words. If it numbers sentences, put blank "
        "lines between them or pass --tokens words. If it numbers the word that each morpheme "
        "belongs to, pass --tokens morphemes.",
    )


def _cells(blocks: list[Block], column: int) -> list[str]:
    return [row.at(column) for block in blocks for row in block.rows]


def _count_runs(cells: list[str]) -> int:
    return sum(1 for _ in groupby(filter(None, cells)))


def _without_ranges(blocks: list[Block], column: int) -> list[Block]:
    """As in CoNLL-U, a row numbered 1-2 repeats two words."""
    kept = (
        replace(block, rows=[r for r in block.rows if not _WORD_RANGE.fullmatch(r.at(column))])
        for block in blocks
    )
    return [block for block in kept if block.rows]


def _merged(blocks: list[Block], column: int, continues: Callable[[str, str], bool]) -> list[Block]:
    """Closes a stray blank line inside a sentence, which shows in `continues(above, below)`."""
    merged: list[Block] = []
    for block in blocks:
        first = block.rows[0].at(column)
        if merged and first and continues(merged[-1].rows[-1].at(column), first):
            merged[-1].rows.extend(block.rows)
        else:
            merged.append(replace(block, rows=list(block.rows)))
    return merged


def _split(blocks: list[Block], column: int, starts: Callable[[str, str], bool]) -> Iterator[Block]:
    """Starts a block where `starts(above, below)`. An empty cell repeats the one above it."""
    for block in blocks:
        part, previous = Block([], block.comments), ""
        for row in block.rows:
            if previous and row.at(column) and starts(previous, row.at(column)):
                yield part
                part = Block([], block.comments)
            part.rows.append(row)
            previous = row.at(column) or previous
        yield part
