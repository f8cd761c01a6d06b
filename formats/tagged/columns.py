"""Which column of a BIO file holds the tags, and which the tokens."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from koelmo.formats.errors import FileError
from koelmo.formats.header import name_key
from koelmo.formats.rows import text_column
from koelmo.formats.tagged.blocks import TOKEN_NAME, Line
from koelmo.formats.tagged.schemes import holds_tags, parse_tag, split_tags

# CoNLL-2003 has a column of phrase chunks before its column of entities.
_PHRASES = frozenset(
    ["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"]
)
_ENTITY_COLUMN = re.compile(r"(ner|ne|entity)(.?(tag|label)s?)?|개체명")
_NUMBER = re.compile(r"[0-9]+([-.][0-9]+)?")
_HANGUL = re.compile("[가-힣\u1100-\u11ff]")


def named_column(path: Path, names: Sequence[str], width: int, name: str, flag: str) -> int:
    keys = list(map(name_key, names))
    if name_key(name) in keys:
        return keys.index(name_key(name))
    if name.isdecimal() and 1 <= int(name) <= width:
        return int(name) - 1
    listed = "".join(f"{known!r}, " for known in names)
    raise FileError(
        f"{path}: no column is named {name!r} ({flag}). The columns are {listed}1 to {width}."
    )


def find_tag_column(path: Path, names: Sequence[str], rows: Sequence[Line], width: int) -> int:
    """The one column of entity tags. Its rows are not all checked here."""
    cells = [Counter(row.at(column) for row in rows) for column in range(width)]
    valid = [sum(n for cell, n in column.items() if holds_tags(cell)) for column in cells]
    if width < 2 or not any(valid):
        raise FileError.at(
            path,
            rows[0].number,
            "is not a token followed by a tag such as B-PER, PER_B or O. "
            "For tags with no B or I, such as parts of speech, name their column with --column.",
        )
    tags = [
        {parse_tag(text) for cell in column if holds_tags(cell) for text in split_tags(cell)}
        for column in cells
    ]
    labels = [{tag.label for tag in some if tag and tag.letter != "O"} for some in tags]

    def rank(column: int) -> tuple[bool, ...]:
        """Mostly tags; not all outside; with labels; not phrase chunks; nearly all tags."""
        share, named = valid[column] / len(rows), labels[column] - {""}
        return share >= 0.5, bool(labels[column]), bool(named), not named <= _PHRASES, share >= 0.9

    best = max(map(rank, range(width)))
    found = [column for column in range(width) if rank(column) == best]
    headed = [n for n, name in enumerate(names) if _ENTITY_COLUMN.fullmatch(name_key(name))]
    found = [column for column in found if column in headed] or found
    differ = any(len({row.at(column) for column in found}) > 1 for row in rows)
    if differ and best[0] and best[1]:
        numbers = " and ".join(str(column + 1) for column in found)
        raise FileError.at(
            path,
            rows[0].number,
            f"columns {numbers} all hold tags. Name the one to learn with --column.",
        )
    return max(reversed(found), key=valid.__getitem__)


def find_token_column(
    path: Path, names: Sequence[str], rows: Sequence[Line], width: int, tag_column: int
) -> int:
    """The column that the header calls so, or else the first that is not numbers or ids."""
    others = [column for column in range(width) if column != tag_column]
    for column, name in enumerate(names):
        if column in others and TOKEN_NAME.fullmatch(name_key(name)):
            return column
    rows = [row for row in rows if holds_tags(row.at(tag_column))] or rows
    cells = {column: [row.at(column) for row in rows] for column in others}
    if not (wordy := [column for column in others if not is_numbers(cells[column])]):
        fault = "no column holds words. If numbers are the tokens, name theirs with --token-column."
        raise FileError.at(path, rows[0].number, fault)
    for column, name in enumerate(names):
        if (
            column in wordy
            and name_key(name) in text_column(None).usual_names
            and any(map(_HANGUL.search, cells[column]))
        ):
            return column
    first, *later = wordy
    # Ids and parts of speech are seldom Korean, and a sentence's id repeats from row to row.
    korean = [column for column in (first, *later) if any(map(_HANGUL.search, cells[column]))]
    repeats = {c: sum(a == b for a, b in pairwise(cells[c])) for c in (first, *korean)}
    rivals = [
        c for c in korean if first not in korean or 2 * repeats[c] < repeats[first] > len(rows) / 3
    ]
    if rivals:
        raise FileError.at(
            path,
            rows[0].number,
            f"the tokens could be in column {first + 1} or in column {rivals[0] + 1}. "
            "Name theirs with --token-column.",
        )
    return first


def is_numbers(cells: Sequence[str]) -> bool:
    return all(not cell or _NUMBER.fullmatch(cell) for cell in cells)
