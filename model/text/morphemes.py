"""Korean text to morphemes, by Kiwi, with offsets into the text as it was given."""

import os
import re
import threading
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import regex
from joblib import cpu_count

UserWords = frozenset[tuple[str, str]]  # each a form and its Kiwi tag

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_NOT_PLAIN = re.compile(r"[^\t\n\r -~가-힣ㄱ-ㅣ]")
_CHARACTER = regex.compile(r"\X")

_lock = threading.Lock()
_loaded: dict[tuple[int, UserWords], Any] = {}


class Morpheme(NamedTuple):
    form: str  # for a verb, its stem as the dictionary spells it: 쓰 in 썼다
    tag: str  # Kiwi's part of speech, such as NNG for a common noun or VV for a verb
    start: int
    end: int
    log_probability: float  # under Kiwi's language model, given the morphemes before it


Analyse = Callable[[Sequence[str], UserWords], list[list[Morpheme]]]
_delegate: Analyse | None = None


def delegate_analysis(to: Analyse | None) -> None:
    """Sends this process's `analyse` calls elsewhere. The server keeps Kiwi in a child process."""
    global _delegate
    _delegate = to


def kiwi(user_words: UserWords = frozenset()) -> Any:
    """The shared analyser. It takes seconds and 500 MB to load, so it loads on first use."""
    key = (os.getpid(), user_words)  # a forked process inherits none of Kiwi's threads
    with _lock:
        if key not in _loaded:
            from kiwipiepy import Kiwi

            loaded = Kiwi(num_workers=cpu_count())
            for form, tag in sorted(user_words):
                loaded.add_user_word(form, tag)
            loaded.tokenize("시작")  # it builds its tables at the first call
            for old in [old for old in _loaded if old[1] and user_words]:
                del _loaded[old]  # at most one with user words is kept
            _loaded[key] = loaded
        return _loaded[key]


def analyse(texts: Sequence[str], user_words: UserWords = frozenset()) -> list[list[Morpheme]]:
    if not texts:
        return []
    if _delegate:
        return _delegate(texts, user_words)
    cleaned = list(map(_cleaned, texts))
    analyses = kiwi(user_words).tokenize([text for text, _ in cleaned])
    return [
        morphemes_of(tokens, spans) for tokens, (_, spans) in zip(analyses, cleaned, strict=True)
    ]


def morphemes_of(tokens: Any, spans: list[tuple[int, int]] | None = None) -> list[Morpheme]:
    """`tokens` are Kiwi's. `spans` maps each character that it read back to the original text."""
    # A tag's suffix, as in VV-I, only says whether the conjugation is regular.
    found = [Morpheme(t.form, t.tag.partition("-")[0], t.start, t.end, t.score) for t in tokens]
    if spans is None:
        return found
    starts, ends = [*(start for start, _ in spans), spans[-1][1]], [0, *(end for _, end in spans)]
    return [m._replace(start=starts[m.start], end=max(ends[m.end], starts[m.start])) for m in found]


def composed(text: str) -> str:
    """In composed Hangul and without invisible characters, as Kiwi and the dictionary need it."""
    if not _NOT_PLAIN.search(text):
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def _cleaned(text: str) -> tuple[str, list[tuple[int, int]] | None]:
    """The composed text and, if that is another text, each of its characters' spans in `text`."""
    if composed(text) == text:
        return text, None
    characters = [(composed(match[0]), match.span()) for match in _CHARACTER.finditer(text)]
    spans = [span for character, span in characters for _ in character]
    return "".join(character for character, _ in characters), spans or None
