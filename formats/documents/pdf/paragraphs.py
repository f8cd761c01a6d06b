"""A PDF's lines as paragraphs. One that runs over a page's end belongs to the page it starts on."""

import logging
import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import median

from koelmo.formats.documents.passages import Passage, tidy
from koelmo.formats.documents.pdf.line_ends import spaces_at
from koelmo.formats.documents.pdf.lines import UNKNOWN, Line, page_lines
from koelmo.formats.errors import FileError

logger = logging.getLogger(__name__)

_LIST_MARK = re.compile(r"[•◦▪■□●○◆◇▶※①-⑳\uf000-\uf0ff]|[-*] |\(?[0-9]{1,2}[.)] ")
_SENTENCE_END = re.compile(r"[.?!…][\"'”’) ]*$")
_PAGE_NUMBER = re.compile(r"[-–— ]*0( ?/ ?0)?[-–— ]*")
_OCR = "Run it through OCR, such as `ocrmypdf -l kor --force-ocr`, and read the result."
_NARROWEST_COLUMN = 12  # ems


def pdf_passages(path: Path, _encoding: str | None) -> list[Passage]:
    status = path.stat()
    return _passages(path, (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns))


@lru_cache(maxsize=1)  # a job reads its input more than once, and a PDF is slow to read
def _passages(path: Path, _version: object) -> list[Passage]:
    lines = [line for page in _without_heads(_pages(path)) for line in _in_columns(page)]
    steps = Counter(
        _step(*pair) for pair in pairwise(lines) if _is_full(*pair) and _step(*pair) > 0.5
    )
    pitch = min(max(steps, key=steps.__getitem__, default=0), 2.5)
    paragraphs: list[list[Line]] = []
    for line in lines:
        earlier = paragraphs[-1:]
        if earlier and earlier[0][-1].page < line.page:  # footnotes may stand in between
            earlier = [each for each in paragraphs[-20:] if each[-1].size > 0.95 * line.size]
        if earlier and _continues(earlier[-1][-1], line, pitch):
            earlier[-1].append(line)
        else:
            paragraphs.append([line])

    spaces = spaces_at([wrap for paragraph in paragraphs for wrap in pairwise(paragraph)])
    passages = []
    for first, *others in paragraphs:
        text = first.text + "".join((" " if next(spaces) else "\n") + line.text for line in others)
        text = re.sub("(?<=[a-z])[-\u2010]\n(?=[a-z])|\n", "", text)
        passages.append(Passage(tidy(text), f"page {first.page}", (first.page,)))
    return passages


def _pages(path: Path) -> list[list[Line]]:
    pages = list(page_lines(path))
    text = "".join(line.text for lines, _ in pages for line in lines)
    scans = [number for number, page in enumerate(pages, 1) if _is_scan(*page)]
    if not text or len(scans) == len(pages):
        raise FileError(f"{path}: holds no text, as a scan holds only pictures of it. {_OCR}")
    if 5 * text.count(UNKNOWN) > len(text):
        raise FileError(f"{path}: its fonts do not say which characters they draw. {_OCR}")
    if scans:
        message = "%s: %d page(s), such as page %d, hold only pictures. If they are scans: %s"
        logger.warning(message, path, len(scans), scans[0], _OCR)
    return [lines for lines, _ in pages if lines]


def _is_scan(lines: list[Line], has_picture: bool) -> bool:
    """A scanner may stamp a page with its number, or with the scanner's name."""
    return has_picture and len(lines) < 2 and all(line.text.isascii() for line in lines)


def _without_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Leaves out page numbers, and what many pages repeat at their top or bottom."""
    outer = {
        line: (re.sub("[0-9]+", "0", line.text), round(line.bottom))
        for lines in pages
        for line in _in_margins(lines)
    }
    repeats, enough = Counter(outer.values()), max(2, len(pages) // 3)  # left and right may differ
    heads = {
        h for h, key in outer.items() if repeats[key] >= enough or _PAGE_NUMBER.fullmatch(key[0])
    }
    return [[line for line in lines if line not in heads] for lines in pages]


def _in_margins(lines: list[Line]) -> list[Line]:
    """The top and the bottom row, in small type, or in the usual type and standing apart."""
    em = median(line.size for line in lines)
    heights = sorted({round(line.bottom) for line in lines})
    ends = (heights[:2], heights[:-3:-1])
    largest = {end[0]: 1.1 if abs(end[0] - end[-1]) > 2 * em else 0.9 for end in ends}
    return [line for line in lines if line.size < em * largest.get(round(line.bottom), 0)]


def _in_columns(lines: list[Line]) -> list[Line]:
    """Moves each line's edge in to that of its column, where the long lines beside it end."""
    long = [line for line in lines if line.right - line.left > _NARROWEST_COLUMN * line.size]

    def edge(line: Line) -> float:
        em = line.size
        beside = [o for o in long if abs(o.left - line.left) < 3 * em and abs(o.size - em) < 0.5]
        end = max([line.right, *(other.right for other in beside)])
        wrapped = sum(end - o.right < em and not _SENTENCE_END.search(o.text) for o in beside)
        return (
            min(end, line.edge)
            if wrapped >= 3 or (wrapped and line.edge - end < 4 * em)
            else line.edge
        )

    return [line._replace(edge=edge(line)) for line in lines]


def _step(above: Line, below: Line) -> float:
    return round((above.bottom - below.bottom) / above.size, 1)


def _is_full(above: Line, below: Line) -> bool:
    """Whether the next word would not have fitted on the line."""
    return above.room < 0.5 + sum(0.6 if c.isascii() else 1 for c in below.text.split()[0])


def _continues(above: Line, below: Line, pitch: float) -> bool:
    em, ends_sentence = below.size, _SENTENCE_END.search(above.text)
    if (
        abs(above.size - em) > 0.1 * em
        or not _is_full(above, below)
        or _LIST_MARK.match(below.text)
    ):
        return False
    if below.page != above.page or _step(above, below) < -3:  # a new page or column
        return above.right - above.left > _NARROWEST_COLUMN * em and not ends_sentence
    if (
        not 0.5 < _step(above, below) <= 1.15 * pitch
        or below.left > above.right
        or below.right < above.left
    ):
        return False
    is_indented = below.left > above.left + em / 2 and not _LIST_MARK.match(above.text)
    return not (ends_sentence and is_indented)
