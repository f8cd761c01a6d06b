"""Tables that line up in a terminal, where a Hangul syllable is two cells wide."""

import unicodedata
from collections.abc import Sequence

from wcwidth import wcswidth


def plain(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in composed)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [list(map(plain, row)) for row in rows]
    widths = [max(map(wcswidth, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell + " " * (width - wcswidth(cell)) for cell, width in zip(row, widths, strict=True)
        )
        print("  ".join(padded).rstrip())


def title(name: str) -> str:
    """Unlike `str.capitalize`, it leaves an acronym as it is."""
    return name[:1].upper() + name[1:]
