"""The kinds of document, and their passages as rows. A reader's library loads when it is needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from koelmo.formats.documents.passages import Passage
from koelmo.formats.errors import FileError
from koelmo.formats.header import choose_columns, columns_matching
from koelmo.formats.rows import Column, Format, Row
from koelmo.formats.text import NOT_TEXT, UNDECODABLE


class Kind(NamedTuple):
    suffixes: tuple[str, ...]
    reader: str  # in this package
    details: tuple[str, ...] = ()  # its columns, after "text" and "place"


DOCUMENTS: dict[Format, Kind] = {
    "srt": Kind((".srt",), "subtitles:srt_passages", ("time",)),
    "vtt": Kind((".vtt",), "subtitles:srt_passages", ("time",)),
    "smi": Kind((".smi", ".sami"), "subtitles:smi_passages", ("time",)),
    "ass": Kind((".ass", ".ssa"), "subtitles:ass_passages", ("time",)),
    "docx": Kind((".docx",), "word_processors:docx_passages"),
    "hwpx": Kind((".hwpx",), "word_processors:hwpx_passages"),
    "pdf": Kind((".pdf",), "pdf.paragraphs:pdf_passages", ("page",)),
    "epub": Kind((".epub",), "web:epub_passages"),
    "html": Kind((".html", ".htm", ".xhtml"), "web:html_passages"),
    "md": Kind((".md", ".markdown"), "web:markdown_passages"),
    "kakaotalk": Kind((), "chats:chat_passages", ("time", "speaker")),
}
# Documents that are not read, and what to do about each.
REFUSED = {
    ".hwp": "Open it in Hangul (한글) and save it as .hwpx, with 파일 > 다른 이름으로 저장하기",
    **dict.fromkeys((".doc", ".odt", ".rtf"), "Open it and save it as .docx"),
}
FORMAT_OF_DOCUMENT = {suffix: name for name, kind in DOCUMENTS.items() for suffix in kind.suffixes}


def document_rows(
    path: Path, kind: Format, columns: Sequence[Column], encoding: str | None
) -> Iterator[Row]:
    names = ["text", "place", *DOCUMENTS[kind].details]
    # A --column that is meant for the tables among the files passes a document by.
    first = columns_matching(names, columns[0]) or [0]
    chosen = first + choose_columns(path, names, columns[1:], has_header=False)
    read: Callable[[Path, str | None], Iterable[Passage]]
    read = resolve_name(f"{__package__}.{DOCUMENTS[kind].reader}")
    try:
        for number, (text, place, details, line) in enumerate(read(path, encoding), 1):
            line = line or number
            cells = [text, place or f"line {line}", *details]
            values = [cells[at] for at in chosen]
            if any(UNDECODABLE in str(value) for value in values):
                yield Row(line, [None for _ in columns], NOT_TEXT, place=place)
            else:
                yield Row(line, values, place=place)
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error.strerror})") from error
