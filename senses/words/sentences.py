"""Texts cut into sentences. Each is read alone, so that its neighbours never change its words."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol, TypeVar

from koelmo.model.runtime.cancellation import raise_if_cancelled
from koelmo.model.text.morphemes import Span, analyse_as_written, composed_with_spans
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.words.hanja import ANY_HANJA, in_hangul

_LONGEST_SENTENCE = 1000  # characters
_CHARACTERS_PER_CHUNK = 16_000
# A line's end, or a stop with the quotes that it closes. The dots in "1." and in dates are none.
_END = re.compile(
    r"[\n\r\x85\u2028\u2029]|(?<=\d)[!?]++(?=\s)|(?<![\d.!?。…])"
    r"(?:[.!?。…]++[\"'”’)\]」』]*+(?=\s)|(?<=[가-힣])[.!?。]++(?=[가-힣]))"
)
_LINE_END_IN_HANGUL = re.compile(
    r"(?<![가-힣])([가-힣]{1,20}+)[ \t]?(\n)[ \t]*+(?=([가-힣]{1,20}))"
)
_LIST_OF_WORDS = re.compile(r"^\S+[ \t]?\n\s*+\S+[ \t]?$", re.MULTILINE)
_MASK = "\ue000"
# Where a sentence is too long: after the last word that fits, or before the last syllable.
_FORCED_CUTS = [re.compile(cut, re.DOTALL) for cut in (r".+\s", ".+(?=[가-힣])")]


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


_Text = TypeVar("_Text", bound=_HasText)


class Sentence(NamedTuple):
    row: int  # of its text, among those given
    text: str  # composed, with hanja read as Hangul, and with a space for each #
    hanja: str  # the same with the hanja that the writer gave, each in its syllable's place
    offset: int  # in the composed text
    spans: list[Span] | None  # where each character of the composed text was, if it has moved

    def as_given(self, start: int, end: int) -> Span:
        """Where these characters of the sentence are in the text that the caller gave."""
        start, end = start + self.offset, end + self.offset
        return (self.spans[start][0], self.spans[end - 1][1]) if self.spans else (start, end)


def sentences_of(
    texts: Iterable[str], dictionary: Dictionary, keep: re.Pattern[str] | None = None
) -> Iterator[Sentence]:
    """What matches `keep` is neither cut nor rewritten: a user's own C#, St. Louis or 政府."""
    for row, given in enumerate(texts):
        text, spans = composed_with_spans(given)
        masked = keep.sub(lambda match: _MASK * len(match[0]), text) if keep else text
        masked = masked.replace("#", " ")  # Kiwi would keep a hashtag whole
        for start, end in sentence_spans(masked):
            read = in_hangul(masked[start:end], dictionary)
            hangul, hanja = (_unmasked(some, text[start:end]) for some in read)
            yield Sentence(row, hangul, hanja, start, spans)


def _unmasked(masked: str, text: str) -> str:
    if _MASK not in masked:
        return masked
    return "".join(was if now == _MASK else now for now, was in zip(masked, text, strict=True))


def in_chunks(
    items: Iterable[_Text], characters: int = _CHARACTERS_PER_CHUNK
) -> Iterator[list[_Text]]:
    """As many sentences or rows at a time as fit in memory with their analyses and vectors."""
    chunk, size = list[_Text](), 0
    for item in items:
        chunk.append(item)
        if (size := size + len(item.text) + 1) >= characters:
            raise_if_cancelled()
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def sentence_spans(text: str) -> Iterator[Span]:
    """Without the white space between them."""
    inside_words = _line_ends_inside_words(text) if "\n" in text else set()
    ends = [end.end() for end in _END.finditer(text) if end.start() not in inside_words]
    start = 0
    for end in [*ends, len(text)]:
        while start < end:
            stop = min(end, start + _LONGEST_SENTENCE)
            if stop < end:
                cuts = (cut.match(text, start, stop) for cut in _FORCED_CUTS)
                stop = next((cut.end() for cut in cuts if cut), stop)
            if sentence := (padded := text[start:stop]).strip():
                start += len(padded) - len(padded.lstrip())
                yield start, start + len(sentence)
            start = stop


def _line_ends_inside_words(text: str) -> set[int]:
    """Text that was wrapped to a page's width has these: 심⏎의."""
    ends = [
        e for e in _LINE_END_IN_HANGUL.finditer(text) if not _LIST_OF_WORDS.match(text, e.start())
    ]
    analyses = analyse_as_written([f"{end[1]}\n{end[3]}" for end in ends])
    return {
        end.start(2)
        for end, morphemes in zip(ends, analyses, strict=True)
        if any(m.start < len(end[1]) < m.end and " " not in m.form for m in morphemes)
    }


def pattern_to_keep(words: Iterable[str]) -> re.Pattern[str] | None:
    """For `sentences_of`. Only a word with a stop, a # or a hanja is at risk."""
    at_risk = [word for word in words if re.search("[.!?。…#]", word) or ANY_HANJA.search(word)]
    longest_first = sorted(at_risk, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE) if at_risk else None
