"""CSV and TSV files as records. The separator is the one that splits the header best."""

import csv
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from koelmo.formats.header import ROWS_SEARCHED, Record, find_header, fullest
from koelmo.formats.rows import Column
from koelmo.formats.text import NOT_TEXT, UNDECODABLE, marked_lines

_SEPARATORS = (",", ";", "\t", "|")
_LONGEST_FIELD = 1 << 22  # bounds what an unclosed quotation mark can swallow
_LINES_SEARCHED = 2000


def delimited_records(
    path: Path, encoding: str | None, usual_separator: str, column: Column
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    top = list(islice(marked_lines(path, encoding), _LINES_SEARCHED))

    def fit(separator: str) -> tuple[bool, int]:
        records = list(islice(_quoted(top, separator), ROWS_SEARCHED))
        if header := find_header(records, column):
            return True, len(header.cells)
        widths = {len(record.cells) for record in records if record.filled()}
        regular = len(widths - {1}) == 1 and len(records[-1].cells) != 1
        return False, len(fullest(records).cells) if regular else 0

    separator = max((usual_separator, *_SEPARATORS), key=fit) if top else usual_separator
    split: Callable[[Iterable[str], str], Iterator[Record]] = _quoted
    if separator == "\t" and not has_quoting(lambda: marked_lines(path, encoding)):
        split = _unquoted
    elif separator != "\t" and _is_padded(top, separator, column):
        split = partial(_quoted, padded=True)
    for record in split(marked_lines(path, encoding), separator):
        if UNDECODABLE in "".join(record.cells):
            yield Record(record.line, record.cells, NOT_TEXT)
        else:
            yield record


def _is_padded(top: list[str], separator: str, column: Column) -> bool:
    """Whether a space follows each separator of the header, as in `id, text, label`."""
    records = list(islice(_quoted(top, separator), ROWS_SEARCHED))
    later = (find_header(records, column) or fullest(records)).cells[1:] if records else []
    return bool(later) and all(cell.startswith(" ") for cell in later)


def has_quoting(lines: Callable[[], Iterator[str]]) -> bool:
    """Excel and pandas quote in a TSV. In most others, a quotation mark is part of the text."""
    if not any('"' in line for line in lines()):
        return False
    quoted, unquoted = (_irregular(split(lines(), "\t")) for split in (_quoted, _unquoted))
    if quoted != unquoted:
        return quoted < unquoted

    # Both readings make a table. A CSV writer adds only the quotation marks that its fields need.
    needed = allowed = 0
    for cell in (cell for record in _quoted(lines(), "\t") for cell in record.cells):
        if "\t" in cell and "\n" in cell:  # whole rows, between two stray marks
            return False
        needed += 2 * (cell.count('"') + any(mark in cell for mark in '"\t\n'))
        allowed += 2 * ("," in cell)  # Excel's habit
    found = sum(line.count('"') for line in lines())
    return needed <= found <= needed + allowed or next(lines()).startswith('"')


def _irregular(records: Iterable[Record]) -> int:
    widths = Counter(0 if r.fault else len(r.cells) for r in records if r.fault or r.filled())
    return widths.total() - max((n for width, n in widths.items() if width), default=0)


def _unquoted(lines: Iterable[str], separator: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        yield Record(number, line.rstrip("\n").split(separator))


def _quoted(lines: Iterable[str], separator: str, padded: bool = False) -> Iterator[Record]:
    """A bad quotation mark spoils its own line only: the lines that it swallowed are read again."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def take() -> str | None:
        if (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
        return line

    number = 1
    while True:
        try:
            for cells in csv.reader(
                iter(take, None), delimiter=separator, strict=True, skipinitialspace=padded
            ):
                yield Record(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            yield Record(
                number, [], f"has a stray or unclosed quotation mark, or too long a field ({error})"
            )
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()
