"""Word's .docx and Hangul's .hwpx, as they read with every tracked change accepted.

Both are paragraphs `p` of texts `t`, so one walk reads them. python-docx would pass over text
boxes and tracked insertions.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from koelmo.formats.documents.limits import encrypted, open_archive
from koelmo.formats.documents.passages import Passage, numbered

_SECTION = re.compile(r"Contents/section([0-9]+)\.xml")
_MANIFEST = "META-INF/manifest.xml"
_CHARACTERS = {
    **dict.fromkeys(("tab", "ptab", "nbSpace", "fwSpace"), " "),
    **dict.fromkeys(("br", "cr", "lineBreak"), "\n"),
    "noBreakHyphen": "-",
}
# A Fallback or a default is a copy for older programs, and a memo lies in its fieldBegin.
_NOT_IN_WORD = {"del", "moveFrom", "rt", "pPr", "Fallback"}
_NOT_IN_HANGUL = {"header", "footer", "hiddenComment", "fieldBegin", "default"}


def docx_passages(path: Path, _encoding: str | None) -> Iterator[Passage]:
    """The notes follow the body."""
    with open_archive(path, "docx") as archive:
        [links] = archive.trees(["_rels/.rels"])
        body = [a.get("Target", "") for a in links if a.get("Type", "").endswith("/officeDocument")]
        notes = [n for n in ("word/footnotes.xml", "word/endnotes.xml") if n in archive.names]
        yield from numbered(_paragraphs(archive.trees(body or ["word/document.xml"]), _NOT_IN_WORD))
        yield from numbered(_paragraphs(archive.trees(notes), _NOT_IN_WORD), "notes, ")


def hwpx_passages(path: Path, _encoding: str | None) -> Iterator[Passage]:
    """A note follows the paragraph that it belongs to."""
    with open_archive(path, "hwpx") as archive:
        if _MANIFEST in archive.names and b"encryption-data" in next(archive.parts([_MANIFEST])):
            raise encrypted(path)
        numbers = sorted(int(found[1]) for found in map(_SECTION.fullmatch, archive.names) if found)
        sections = archive.trees([f"Contents/section{number}.xml" for number in numbers or [0]])
        yield from numbered(_paragraphs(sections, _NOT_IN_HANGUL))


def _paragraphs(roots: Iterable[Element], left_out: set[str]) -> list[str]:
    """A paragraph inside another, as in a text box, comes after it."""
    paragraphs: list[list[str]] = []
    is_deleted = False  # Hangul marks a tracked deletion by its two ends

    def walk(element: Element, pieces: list[str]) -> None:
        nonlocal is_deleted
        name = element.tag.rpartition("}")[2]
        if name in left_out or (name == "r" and _is_hidden(element)):
            return
        if name == "p":
            paragraphs.append(pieces := [])
        elif name in ("deleteBegin", "deleteEnd"):
            is_deleted = name == "deleteBegin"
        is_text = name in ("t", "mainText")
        if not is_deleted:
            pieces.append(element.text or "" if is_text else _CHARACTERS.get(name, ""))
        for child in element:
            walk(child, pieces)
            if is_text and not is_deleted:
                pieces.append(child.tail or "")

    for root in roots:
        walk(root, [])
    return list(map("".join, paragraphs))


def _is_hidden(run: Element) -> bool:
    marks = run.iterfind("{*}rPr/{*}vanish")
    return any({"0", "false", "off"}.isdisjoint(mark.attrib.values()) for mark in marks)
