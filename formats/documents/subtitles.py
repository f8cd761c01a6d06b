"""Subtitles, a cue for each row. A cue's lines are joined, since they break only for the screen."""

import html
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from pysubs2 import SSAFile

from koelmo.formats.documents.limits import whole_text
from koelmo.formats.documents.passages import Passage, tidy
from koelmo.formats.errors import FileError

_LINE_BREAK = re.compile(r"</?br\b[^<>]*>|\\[Nnh]|\n", re.IGNORECASE)
# Only known tags, since titles are written as <기생충> or <Parasite>.
_MARKUP = re.compile(
    r"<r[tp]\b[^<>]*>[^<]*|<\d+:[\d:.]+>|\{\\[^{}]*\}"
    r"|</?(?:[abcipsuv]|big|body|div|em|font|lang|r[btp]|ruby|sami|small|span|strong|su[bp]|sync)"
    r"(?:[\s.][^<>]*)?>",
    re.IGNORECASE,
)
_KOREAN = re.compile("[가-힣\u1100-\u11ff]")
_VTT_CUE = re.compile(r"^.*-->.*\n(?:(?!.*-->).+\n?)*", re.MULTILINE)
_SAMI_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_SAMI_TAG = re.compile(r"<(?:sync|p)\b([^<>]*)>", re.IGNORECASE)
_SAMI_ATTRIBUTE = re.compile(r"""\b(start|class|id)\s*=\s*["']?(\d+|[A-Z][\w-]*)""", re.IGNORECASE)


def srt_passages(path: Path, encoding: str | None) -> Iterator[Passage]:
    """SubRip, and WebVTT, which grew out of it."""
    text = whole_text(path, encoding)
    if is_vtt := text.lstrip().startswith("WEBVTT"):
        text = "\n".join(_VTT_CUE.findall(text))  # pysubs2 would take notes and names for speech
    # Automatic captions time each word, and roll: a cue repeats the last line before it.
    rolls, last_line = is_vtt and "><c>" in text, ""
    for event in _parsed(path, text, "vtt" if is_vtt else "srt"):
        lines = list(filter(None, map(_plain, event.text.split(r"\N"))))
        if rolls and lines:
            lines, last_line = lines[lines[0] == last_line :], lines[-1]
        if lines:
            yield _cue(event.start, " ".join(lines))


def ass_passages(path: Path, encoding: str | None) -> Iterator[Passage]:
    events = _parsed(path, whole_text(path, encoding), "ass")
    cues = (_cue(event.start, _plain(event.plaintext)) for event in events if event.is_text)
    return iter(dict.fromkeys(cue for cue in cues if cue.text))  # an outline is the same cue again


def smi_passages(path: Path, encoding: str | None) -> list[Passage]:
    """SAMI, whose languages pysubs2 runs together. Korean is told by its text, as names lie."""
    head, *pieces = _SAMI_TAG.split(_SAMI_COMMENT.sub("", whole_text(path, encoding)))
    if head.strip() and not pieces:
        raise _no_cues(path)
    languages: dict[str, list[Passage]] = defaultdict(list)
    state = {"START": "0", "CLASS": ""}
    for tag, body in zip(pieces[::2], pieces[1::2], strict=True):
        state |= (attributes := dict(_SAMI_ATTRIBUTE.findall(tag.upper())))
        if attributes.get("ID") != "SOURCE" and (text := _plain(body)):  # that names the speaker
            start = int(state["START"]) if state["START"].isdecimal() else 0
            languages[state["CLASS"]].append(_cue(start, text))
    kept = []
    for cues in languages.values():
        korean = [cue for cue in cues if _KOREAN.search(cue.text)]
        kept += cues if 3 * len(korean) >= len(cues) else korean
    return sorted(kept or chain(*languages.values()), key=lambda cue: cue.details)


def _parsed(path: Path, text: str, kind: str) -> SSAFile:
    # pysubs2 calls logging.debug, which sets up a root logger that has no handler.
    logging.root.addHandler(silent := logging.NullHandler())
    try:
        events = SSAFile.from_string(text, kind, keep_html_tags=True)
    except (ValueError, LookupError) as error:
        raise FileError(f"{path}: cannot be read as .{kind} subtitles ({error})") from error
    finally:
        logging.root.removeHandler(silent)
    if text.strip() and not events:
        raise _no_cues(path)
    return events


def _plain(marked: str) -> str:
    return tidy(html.unescape(_MARKUP.sub("", _LINE_BREAK.sub(" ", marked))))


def _cue(milliseconds: int, text: str) -> Passage:
    seconds, fraction = divmod(max(milliseconds, 0), 1000)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return Passage(text, clock, (f"{clock}.{fraction:03}",))


def _no_cues(path: Path) -> FileError:
    return FileError(
        f"{path}: holds no subtitles of the kind that its name says. "
        "Name its kind with --format: srt, vtt, smi, ass or text."
    )
