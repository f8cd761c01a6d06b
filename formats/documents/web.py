"""HTML, and the formats that are made of it: Markdown and EPUB."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from selectolax.lexbor import LexborHTMLParser

from koelmo.formats.documents.limits import check_tags, encrypted, open_archive, whole_text
from koelmo.formats.documents.passages import Passage, numbered, tidy
from koelmo.formats.text import UNDECODABLE

_BLOCKS = (
    "address, article, aside, blockquote, button, caption, center, dd, div, dt, figcaption, footer,"
    "h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, p, pre, section, summary, td, th"
)
_LEFT_OUT = (
    "annotation, del, iframe, nav, noscript, rp, rt, script, select, style, textarea, title,"
    "[hidden], [style*='display:none'], [style*='display: none'],"
    # The number that leads to a note, and the arrow that leads back.
    "sup.reference, .footnote-ref, .footnote-back, [role=doc-noteref], [epub\\:type=noteref]"
)
# Noncharacters, which the parser passes on as text.
_BREAK, _BAD_BYTE = "\ufdd0", "\ufdd1"
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)(\w+)(\s[^<>]*)?/>")  # HTML takes <title/> as left open
_ENCRYPTION = "META-INF/encryption.xml"
# CommonMark sees no emphasis in **"말"**을, where a particle follows punctuation.
_UNPARSED_BOLD = re.compile(r"\*\*(\S(?:[^*]*\S)?)\*\*(?=[가-힣])")


def html_passages(path: Path, encoding: str | None) -> Iterator[Passage]:
    return numbered(_paragraphs(path, whole_text(path, encoding)))


def markdown_passages(path: Path, encoding: str | None) -> Iterator[Passage]:
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    markdown.use(footnote_plugin, inline=False, move_to_end=False)
    line = 1
    for token in markdown.parse(whole_text(path, encoding)):
        line = token.map[0] + 1 if token.map else line
        if token.type in ("inline", "html_block", "fence", "code_block"):
            for text in _paragraphs(path, markdown.renderer.render([token], markdown.options, {})):
                yield Passage(_UNPARSED_BOLD.sub(r"\1", text), None, line=line)


def epub_passages(path: Path, _encoding: str | None) -> Iterator[Passage]:
    """A section is one of the book's files that holds text. Most books have one for a chapter."""
    with open_archive(path, "epub") as archive:
        [container] = archive.trees(["META-INF/container.xml"])
        roots = (root.get("full-path", "") for root in container.iterfind(".//{*}rootfile"))
        [package] = archive.trees([package_name := next(roots, "package file")])
        files = {
            item.get("id"): posixpath.join(package_name, "..", unquote(item.get("href", "")))
            for item in package.iterfind("{*}manifest/{*}item")
            if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "")
        }
        spine = (item.get("idref") for item in package.iterfind("{*}spine/{*}itemref"))
        names = [posixpath.normpath(files[key]) for key in spine if key in files]
        for encryption in archive.trees([_ENCRYPTION] if _ENCRYPTION in archive.names else []):
            locked = encryption.iterfind(".//{*}CipherReference")  # fonts, in a book without DRM
            if {unquote(each.get("URI", "")) for each in locked} & set(names):
                raise encrypted(path)
        sections = (_paragraphs(path, part.decode("utf-8-sig")) for part in archive.parts(names))
        for number, paragraphs in enumerate(filter(None, sections), 1):
            yield from numbered(paragraphs, f"section {number}, ")


def _paragraphs(path: Path, html: str) -> list[str]:
    """Two line breaks also end a paragraph: many pages have no other mark for one."""
    check_tags(path, html.count("<"))
    page = LexborHTMLParser(_EMPTY_ELEMENT.sub(r"<\1></\1>", html.replace(UNDECODABLE, _BAD_BYTE)))
    for node in reversed(page.css(f"html > * :is({_LEFT_OUT})")):
        node.decompose()
    for node in page.css("pre"):
        node.insert_before(node.text().replace("\n", _BREAK).join([2 * _BREAK] * 2))
        node.decompose()
    for node in page.css("br"):
        node.insert_before(_BREAK)
    for node in page.css(_BLOCKS):
        node.insert_before(2 * _BREAK)
        node.insert_after(2 * _BREAK)
    text = page.text().replace("\n", " ").replace(_BREAK, "\n").replace(_BAD_BYTE, UNDECODABLE)
    return list(filter(None, map(tidy, re.split(r"\n\s*\n", text))))
