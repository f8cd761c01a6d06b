"""How `koelmo find` prints: keyword-in-context lines, JSON, or counts by sense."""

import heapq
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import orjson
from wcwidth import wcswidth

from koelmo.cli.printing import plain
from koelmo.formats.searched_texts import TextRow
from koelmo.senses.dictionary.entries import Entry
from koelmo.senses.search.scan import Found
from koelmo.senses.table.scorer import best_entry, none_fits

_TYPICAL_LINES = 3
_LINES_PER_BLOCK = 100  # aligned together, and then printed without waiting for the rest
_MIN_CONTEXT_CELLS, _MAX_CONTEXT_CELLS = 24, 60  # on each side


@dataclass(frozen=True)
class Hit:
    use: Found[TextRow]
    confidence: float

    @classmethod
    def of_best_entry(cls, use: Found[TextRow]) -> Self:
        best = best_entry(use.entries)
        return cls(use, best.probability if best else none_fits(use.entries))

    @property
    def entry(self) -> Entry | None:
        best = best_entry(self.use.entries)
        return best.entry if best else None


def print_json(hits: Iterable[Hit]) -> int:
    """Like the other printers, it returns the number of hits."""
    count = 0
    for hit in hits:
        use, entry, count = hit.use, hit.entry, count + 1
        line = use.row._asdict() | {
            "start": use.start,
            "end": use.end,
            "confidence": round(hit.confidence, 4),
            "entry": entry.id if entry else None,
        }
        sys.stdout.buffer.write(orjson.dumps(line) + b"\n")
    return count


def print_lines(hits: Iterable[Hit]) -> int:
    hits, count, place_width = iter(hits), 0, 0
    while block := list(islice(hits, _LINES_PER_BLOCK)):
        place_width = max(place_width, _place_width(block))
        print(*_lines(block, place_width), sep="\n")
        count += len(block)
    return count


def print_counts(hits: Iterable[Hit]) -> int:
    counts, entries = Counter[str](), dict[str, Entry | None]()
    typical: dict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        key = hit.entry.id if hit.entry else ""
        counts[key] += 1
        entries[key] = hit.entry
        if all(hit.use.row.text != other.use.row.text for other in typical[key]):
            surest = heapq.nlargest(_TYPICAL_LINES, [*typical[key], hit], lambda h: h.confidence)
            typical[key] = surest

    place_width = _place_width([hit for some in typical.values() for hit in some])
    for number, (key, count) in enumerate(counts.most_common()):
        entry = entries[key]
        sense = f"{entry.id} {entry.origin or ''} {entry.glosses[0]}" if entry else "no entry fits"
        share = f"{count:,} use{'s' * (count > 1)} ({count / counts.total():.0%})"
        print("\n" * bool(number) + f"{share}: {plain(sense)}")
        print(*_lines(typical[key], place_width), sep="\n")
    return counts.total()


def _place(hit: Hit) -> str:
    row = hit.use.row
    return plain(f"{row.file}:{row.place or row.line}" + (f":{row.column}" if row.column else ""))


def _place_width(hits: Sequence[Hit]) -> int:
    return max((wcswidth(_place(hit)) for hit in hits), default=0)


def _lines(hits: Sequence[Hit], place_width: int) -> Iterator[str]:
    room = (shutil.get_terminal_size().columns - place_width - 16) // 2
    cells = min(max(room, _MIN_CONTEXT_CELLS), _MAX_CONTEXT_CELLS)
    for hit in hits:
        text, start, end = hit.use.row.text, hit.use.start, hit.use.end
        # The brackets go in first, since `plain` drops the spaces at a text's ends.
        before = plain(text[max(start - 4 * cells, 0) : start] + "[")[:-1]
        before = _cut(before[::-1], cells)[::-1]
        after = _cut(plain("]" + text[end : end + 4 * cells])[1:], cells)
        place, word = _place(hit), plain(text[start:end])
        padding = " " * (place_width - wcswidth(place)), " " * (cells - wcswidth(before))
        yield f"{place}{padding[0]}  {hit.confidence:.2f}  {padding[1]}{before}[{word}]{after}"


def _cut(text: str, cells: int) -> str:
    if wcswidth(text) <= cells:
        return text
    text = text[:cells]
    while wcswidth(text) > cells - 1:
        text = text[:-1]
    return text + "…"
