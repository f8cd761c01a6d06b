"""How `koelmo find` prints: keyword-in-context lines, JSON, or counts by sense."""

import heapq
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import orjson
from wcwidth import wcswidth

from koelmo.cli.printing import plain
from koelmo.formats.searched_texts import TextRow
from koelmo.senses.search.matches import Match

Hit = tuple[TextRow, Match]

_TYPICAL_LINES = 3
_LINES_PER_BLOCK = 100  # aligned together, and then printed without waiting for the rest
_MIN_CONTEXT_CELLS, _MAX_CONTEXT_CELLS = 24, 60  # on each side
_LONGEST_JSON_TEXT = 1000  # a longer row would be repeated for each of its many uses


def print_json(hits: Iterable[Hit]) -> int:
    """Like the other printers, it returns the number of hits."""
    count = 0
    for row, match in hits:
        offset, end = match.sentence if len(row.text) > _LONGEST_JSON_TEXT else (0, None)
        line = row._asdict() | {
            "text": row.text[offset:end],
            "offset": offset,
            "start": match.start - offset,
            "end": match.end - offset,
            "confidence": match.confidence,
            "entry": match.entry,
            "gloss_number": match.word and match.word.gloss_number,
            "gloss_confidence": match.word and match.word.gloss_confidence,
        }
        sys.stdout.buffer.write(orjson.dumps(line) + b"\n")
        count += 1
    return count


def print_lines(hits: Iterable[Hit]) -> int:
    hits, count, place_width = iter(hits), 0, 0
    while block := list(islice(hits, _LINES_PER_BLOCK)):
        place_width = max(place_width, _place_width(block))
        print(*_lines(block, place_width), sep="\n")
        count += len(block)
    return count


def print_counts(hits: Iterable[Hit]) -> int:
    """By entry, and within it by definition. A line's confidence is its definition's."""
    counts, entries = defaultdict[str, Counter[str]](Counter), Counter[str]()
    typical = defaultdict[str, list[Hit]](list)
    for row, match in hits:
        entry = sense = "no entry fits"
        if (word := match.word) and word.entry:
            entry = f"{word.entry} {word.origin or ''}"
            number = f".{word.gloss_number}" * (len(word.candidates[0].glosses) > 1)
            sense = f"{word.entry}{number} {word.origin or ''} {word.gloss}"
            match = replace(match, confidence=word.gloss_confidence or word.confidence)
        counts[entry][sense] += 1
        entries[entry] += 1
        if all(row.text != other.text for other, _ in typical[sense]):
            more = [*typical[sense], (row, match)]
            typical[sense] = heapq.nlargest(_TYPICAL_LINES, more, lambda hit: hit[1].confidence)

    place_width = _place_width([hit for some in typical.values() for hit in some])
    for rank, (entry, total) in enumerate(entries.most_common()):
        (first, _), *others = senses = counts[entry].most_common()
        share = f"{total:,} use{'s' * (total > 1)} ({total / entries.total():.0%})"
        print("\n" * bool(rank) + f"{share}: {plain(entry if others else first)}")
        for sense, count in senses:
            if others:
                print(f"  {count:,} as {plain(sense)}")
            print(*_lines(typical[sense], place_width), sep="\n")
    return entries.total()


def _place(row: TextRow) -> str:
    return plain(f"{row.file}:{row.place or row.line}" + (f":{row.column}" if row.column else ""))


def _place_width(hits: Sequence[Hit]) -> int:
    return max((wcswidth(_place(row)) for row, _ in hits), default=0)


def _lines(hits: Sequence[Hit], place_width: int) -> Iterator[str]:
    room = (shutil.get_terminal_size().columns - place_width - 16) // 2
    cells = min(max(room, _MIN_CONTEXT_CELLS), _MAX_CONTEXT_CELLS)
    for row, match in hits:
        text, start, end = row.text, match.start, match.end
        # The brackets go in first, since `plain` drops the spaces at a text's ends.
        before = plain(text[max(start - 4 * cells, 0) : start] + "[")[:-1]
        before = _cut(before[::-1], cells)[::-1]
        after = _cut(plain("]" + text[end : end + 4 * cells])[1:], cells)
        place, word = _place(row), plain(text[start:end])
        padding = " " * (place_width - wcswidth(place)), " " * (cells - wcswidth(before))
        yield f"{place}{padding[0]}  {match.confidence:.2f}  {padding[1]}{before}[{word}]{after}"


def _cut(text: str, cells: int) -> str:
    if wcswidth(text) <= cells:
        return text
    text = text[:cells]
    while wcswidth(text) > cells - 1:
        text = text[:-1]
    return text + "…"
