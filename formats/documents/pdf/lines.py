"""The lines of each page of a PDF, in the order drawn, which is the order of reading.

pdfminer is used because it reports every space that is drawn, and can be held to our limits.
"""

import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from typing import IO, Any, NamedTuple

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LAParams, LTChar, LTCurve, LTFigure, LTImage, LTPage, LTTextLine
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import LITERALS_FLATE_DECODE, PDFStream, stream_value
from pdfminer.utils import decode_text

from koelmo.formats.documents import limits
from koelmo.formats.errors import FileError

logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every flaw in a font

UNKNOWN = "\ufffd"  # a glyph that its font does not name
_SPACE = re.compile(r"[\s\x00-\x1f]+")  # some Korean fonts name their space U+0001


class Line(NamedTuple):
    text: str  # it ends in a space if one was drawn there
    page: int
    left: float
    right: float
    bottom: float
    size: float
    edge: float  # how far to the right it could have run

    @property
    def room(self) -> float:
        """In ems, the size of its type."""
        return (self.edge - self.right) / self.size


def page_lines(path: Path) -> Iterator[tuple[list[Line], bool]]:
    """Each page's lines, and whether it has a picture."""
    for page in _pages(path):
        items = list(_flattened(page))
        glyphs = [item for item in items if isinstance(item, LTChar) and item.size > 0]
        rules = [item for item in items if isinstance(item, LTCurve) and item.height > 5]
        # Where spaces are drawn, a small gap is only the one that is set between two scripts.
        draws_spaces = 20 * sum(bool(_SPACE.match(g.get_text())) for g in glyphs) > len(glyphs)
        gap = 0.22 if draws_spaces else 0.15
        layout = LAParams(char_margin=3, word_margin=gap, detect_vertical=True)
        margin = page.width - min((glyph.x0 for glyph in glyphs), default=0)
        rows = (part for row in _rows(glyphs) for part in page.group_objects(layout, row))
        lines = filter(None, (_line(row, page.pageid, margin, rules) for row in rows))
        yield list(lines), any(isinstance(item, LTImage) for item in items)


def _flattened(container: LTPage | LTFigure) -> Iterator[object]:
    for item in container:
        yield from _flattened(item) if isinstance(item, LTFigure) else [item]


def _rows(glyphs: list[LTChar]) -> list[list[LTChar]]:
    """From left to right, since LibreOffice draws a line font by font."""
    rows: list[list[LTChar]] = []
    for glyph in glyphs:
        if not rows or (glyph.upright and abs(glyph.y0 - rows[-1][-1].y0) > 0.7 * glyph.size):
            rows.append([])
        rows[-1].append(glyph)
    return [sorted(row, key=lambda g: g.x0) if row[-1].upright else row for row in rows]


def _line(row: LTTextLine, page: int, margin: float, rules: list[LTCurve]) -> Line | None:
    ink = [g for g in row if isinstance(g, LTChar) and not _SPACE.fullmatch(g.get_text())]
    if not ink:
        return None
    size, bottom = median(glyph.size for glyph in ink), median(glyph.y0 for glyph in ink)
    # The small, raised number of a note.
    left_out = {g for g in ink if g.size < 0.75 * size and g.y0 > bottom + 0.2 * size}
    for glyph, after in pairwise(ink):
        if glyph.get_text() == after.get_text() and abs(after.x0 - glyph.x0) < glyph.width / 4:
            left_out.add(after)  # drawn twice, to look bold
    text = _SPACE.sub(" ", "".join(item.get_text() for item in row if item not in left_out))
    # A table's cell ends at a rule, less its padding.
    walls = (x for r in rules if r.y0 < bottom + size / 2 < r.y1 for x in (r.x0, r.x1))
    edge = min([margin, *(x - size / 2 for x in walls if x > ink[-1].x1 - 1)])
    return (
        Line(text.lstrip(), page, ink[0].x0, ink[-1].x1, bottom, size, edge)
        if text.strip()
        else None
    )


def _pages(path: Path) -> Iterator[LTPage]:
    limits.check_file_size(path)
    with path.open("rb") as stream:
        try:
            document = PDFDocument(_BoundedParser(stream, path))
            pages = list(islice(PDFPage.create_pages(document), limits.MOST_PAGES + 1))
            if len(pages) > limits.MOST_PAGES:
                raise limits.too_large(path, f"{limits.MOST_PAGES:,} pages")
            # Unpacking is quick and drawing is slow, so the limit is met before any page is drawn.
            contents = (stream_value(each) for page in pages for each in page.contents)
            if sum(len(content.get_data()) for content in contents) > limits.LARGEST_CONTENT:
                raise limits.too_large(path)
            device = _Device(fonts := PDFResourceManager())
            for page in pages:
                PDFPageInterpreter(fonts, device).process_page(page)
                yield device.get_result()
        except FileError:
            raise
        except PDFEncryptionError as error:
            raise limits.encrypted(path) from error
        except Exception as error:  # on a damaged file, pdfminer raises errors of every kind
            raise FileError(
                f"{path}: cannot be read as a PDF ({str(error)[:100]}). "
                "If a viewer opens it, print it to a new PDF."
            ) from error


class _Device(PDFPageAggregator):
    """Takes a span's ActualText, which tells apart the characters that share a glyph."""

    _actual: tuple[int, bytes] | None = None

    def handle_undefined_char(self, *_: Any) -> str:
        return UNKNOWN

    def begin_tag(self, tag: Any, props: Any = None) -> None:
        if isinstance(props, dict) and isinstance(props.get("ActualText"), bytes):
            self._actual = len(self.cur_item), props["ActualText"]

    def end_tag(self) -> None:
        if self._actual:
            (first, text), self._actual = self._actual, None
            glyphs = (item for item in self.cur_item._objs[first:] if isinstance(item, LTChar))
            for number, glyph in enumerate(glyphs):
                glyph._text = "" if number else decode_text(text)


class _BoundedParser(PDFParser):
    """pdfminer would unpack a stream of any size. This one measures each, as it is first used."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        super().__init__(stream)  # type: ignore[arg-type]
        self._path, self._room = path, limits.LARGEST_CONTENT

    def push(self, *entries: Any) -> None:
        for _, entry in entries:
            if isinstance(entry, PDFStream):
                self._bound(entry)
        super().push(*entries)

    def _bound(self, stream: PDFStream) -> None:
        def decode() -> None:
            data = stream.rawdata or b""
            if stream.decipher:
                data = stream.decipher(stream.objid or 0, stream.genno or 0, data, stream.attrs)
            for name, _ in stream.get_filters():
                if name in LITERALS_FLATE_DECODE:
                    with suppress(zlib.error):  # pdfminer recovers what it can
                        data = zlib.decompressobj().decompress(data, self._room + 1)
                else:
                    data = PDFStream({"Filter": name}, data).get_data()
                if len(data) > self._room:
                    raise limits.too_large(self._path)
            self._room -= len(data)
            PDFStream.decode(stream)

        stream.decode = decode  # type: ignore[method-assign]
