"""Hanja in a text: words that are written in them (政府가), or explained by them (은행(銀杏))."""

import re

import regex

from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import HANJA

ANY_HANJA = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
_RUN = regex.compile(r"(?:(?<![가-힣])(?<word>[가-힣]++) ?[(\[（] ?)?(?<hanja>\p{Han}++)")
_LONGEST_WORD = 8


def in_hangul(text: str, dictionary: Dictionary) -> tuple[str, str]:
    """The text with the dictionary's words in Hangul, and the text with the hanja that are known.

    Both are as long as `text`.
    """
    if not ANY_HANJA.search(text):
        return text, text
    hangul, hanja = list(text), list(text)
    for run in _RUN.finditer(text):
        written, (start, end) = run["hanja"], run.span("hanja")
        word, reading = run["word"] or "", dictionary.readings.get(written)
        if reading and reading in word:
            at = run.start() + word.rindex(reading)
            hanja[at : at + len(written)] = written
        elif not reading and _is_read_as(written, word, dictionary):
            hanja[run.end("word") - len(written) : run.end("word")] = written
        elif len(written) > 1 or "가" <= text[end : end + 1] <= "힣":  # a lone 美 is a country
            hangul[start:end] = _read(written, dictionary)
            if reading and text.startswith(f"({reading})", end):  # 銀杏(은행)
                hanja[end + 1 : end + 1 + len(written)] = written
    return "".join(hangul), "".join(hanja)


def origin_at(hanja: str, start: int, word: str) -> frozenset[str]:
    """The word's origin as the dictionary would write it, if the text gives one."""
    given = HANJA.match(hanja, start, start + len(word))
    return frozenset([given[0] + word[len(given[0]) :]] if given else [])


def _is_read_as(written: str, word: str, dictionary: Dictionary) -> bool:
    """Whether these hanja can spell the word's end. A bracket may hold a translation instead."""
    pairs = zip(written, word[-len(written) :], strict=False)
    return len(written) <= len(word) and dictionary.syllable_readings.issuperset(pairs)


def _read(run: str, dictionary: Dictionary) -> str:
    """The longest words first. Inside a run, a word of one character is too likely to be chance."""
    read, shortest = "", min(len(run), 2)
    while (at := len(read)) < len(run):
        ends = range(min(at + _LONGEST_WORD, len(run)), at + shortest - 1, -1)
        read += next(filter(None, (dictionary.readings.get(run[at:end]) for end in ends)), run[at])
    return read
