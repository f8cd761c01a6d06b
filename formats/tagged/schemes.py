"""Tagging schemes, all rewritten as BIO.

IOB1, BIO (IOB2), IOE, BIOES, BILOU and BMES need no telling apart, because each letter means the
same in all of them. As in conlleval, an inside tag with no entity to continue starts one.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

DEFAULT_LABEL = "ENTITY"  # for files whose tags are the letters alone

_OUTSIDE = frozenset(["O", "o", "-", "_"])
_STARTING = "BSUW"  # begin; single, unit, whole
_ENDING = "ELSUW"  # end, last. I and M (inside, middle) neither start nor end an entity.
_LETTER = "(?P<letter>[BIMELSUW])"
_LABEL = r"(?P<label>(?:(?![|+;/][BIMELSUW][-_])[^\s,])+)"  # B-PER|B-ORG is two tags
_PREFIXED = re.compile(f"{_LETTER}[-_]{_LABEL}", re.IGNORECASE)
_SUFFIXED = re.compile(f"{_LABEL}[-_]{_LETTER}", re.IGNORECASE)
_BARE = re.compile(f"{_LETTER}(?P<label>)", re.IGNORECASE)


class Tag(NamedTuple):
    letter: str
    label: str = ""


@lru_cache(maxsize=4096)
def parse_tag(text: str, suffix_first: bool = False) -> Tag | None:
    """`suffix_first` settles a tag that reads both ways, such as E-MAIL-B."""
    text = unicodedata.normalize("NFKC", text).strip()
    if text in _OUTSIDE:
        return Tag("O")
    forms = (_SUFFIXED, _PREFIXED) if suffix_first else (_PREFIXED, _SUFFIXED)
    match = next(filter(None, (form.fullmatch(text) for form in (*forms, _BARE))), None)
    return Tag(match["letter"].upper(), match["label"]) if match else None


def has_label(text: str) -> bool:
    return bool((tag := parse_tag(text)) and tag.label)


def split_tags(cell: str) -> list[str]:
    """A cell holds one tag, or all the tags of a sentence."""
    return cell.replace(",", " ").split()


@lru_cache(maxsize=4096)
def holds_tags(cell: str) -> bool:
    tags = split_tags(cell)
    return bool(tags) and all(map(parse_tag, tags))


class TagError(ValueError):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index  # of the tag in its sentence


class Scheme:
    """How one file spells its tags, judged from all of them."""

    def __init__(self, tags: Iterable[str], *, allow_plain: bool = False) -> None:
        """With `allow_plain`, the tags may be labels with no letter, such as PER or NNG."""
        counts = Counter(tags)
        prefixed, suffixed = (
            sum(bool(f.fullmatch(t)) for t in counts) for f in (_PREFIXED, _SUFFIXED)
        )
        self._suffix_first = suffixed > prefixed
        inside = {tag: count for tag, count in counts.items() if tag not in _OUTSIDE}
        lettered = sum(count for tag, count in inside.items() if parse_tag(tag))
        self._plain = allow_plain and 2 * lettered < sum(inside.values())
        # Plain labels with none for outside, such as parts of speech, are one per word.
        self.tags_every_word = self._plain and "O" not in counts

        # per and PER are one label, in its commonest spelling.
        self._spellings: dict[str, str] = {}
        for tag, _ in counts.most_common():
            if (parsed := self._parse(tag)) and parsed.label:
                self._spellings.setdefault(parsed.label.casefold(), parsed.label)

    def as_bio(self, tags: Sequence[str]) -> list[str]:
        """The tags of one sentence."""
        result = []
        open_label: str | None = None
        for index, text in enumerate(tags):
            if (tag := self._parse(text)) is None:
                raise TagError(index, f"{text[:40]!r} is not a tag such as B-PER, PER_B or O")
            if tag.letter == "O":
                result.append("O")
                open_label = None
                continue
            continued = None if tag.letter in _STARTING else open_label
            label = self._spellings.get(tag.label.casefold()) or continued
            if label is None and self._spellings:
                raise TagError(index, f"the tag {text!r} has no label, and continues no entity")
            label = label or DEFAULT_LABEL
            result.append(f"{'I' if label == continued else 'B'}-{label}")
            open_label = None if tag.letter in _ENDING else label
        return result

    def _parse(self, text: str) -> Tag | None:
        if not self._plain or text in _OUTSIDE:
            return parse_tag(text, self._suffix_first)
        # An empty cell is no label, and neither is a list that pandas printed.
        return Tag("S" if self.tags_every_word else "I", text) if text[:1] not in "[" else None
