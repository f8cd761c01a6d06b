"""Korean text to morphemes. This module alone talks to Kiwi, and everything shares its one copy."""

import copy
import os
import re
import threading
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import regex
from joblib import cpu_count

Span = tuple[int, int]
_Result = TypeVar("_Result")

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}|\r(?=\n)")
_NOT_PLAIN = re.compile(r"[^\t\n -~가-힣ㄱ-ㅣ]")
_CHARACTER = regex.compile(r"\X")

_lock = threading.Lock()
_loaded: dict[int, Any] = {}
_delegate: Callable[..., Any] | None = None


class Morpheme(NamedTuple):
    form: str  # for a verb, its stem as the dictionary spells it: 쓰 in 썼다
    tag: str  # Kiwi's part of speech, such as NNG for a common noun or VV for a verb
    start: int
    end: int
    log_probability: float  # under Kiwi's language model, given the morphemes before it
    is_irregular: bool = False  # it tells 묻다 (ask) from 묻다 (bury)


Analysis = tuple[list[Morpheme], float]  # with its log probability


def kiwi() -> Any:
    """The shared analyser. It takes seconds and 500 MB to load, so it loads on first use."""
    with _lock:
        if os.getpid() not in _loaded:  # a forked process inherits none of Kiwi's threads
            from kiwipiepy import Kiwi

            loaded = Kiwi(num_workers=cpu_count())
            loaded.tokenize("시작")  # it builds its tables at the first call
            _loaded[os.getpid()] = loaded
        return _loaded[os.getpid()]


def delegate_analysis(to: Callable[..., Any] | None) -> None:
    """Has `to(function, *arguments)` do Kiwi's work. The server keeps Kiwi in a child process."""
    global _delegate
    _delegate = to


def analyse(texts: Sequence[str]) -> list[list[Morpheme]]:
    """Kiwi's best analysis with its default settings. Offsets point into the texts as given."""
    return _run(_analyse, texts) if texts else []


def analyse_as_written(texts: Sequence[str]) -> list[list[Morpheme]]:
    """For composed texts. A morpheme may hold a stray space, and -아서 stays -아서."""
    return _run(_analyse_as_written, texts) if texts else []


def best_analyses(words: Sequence[str], count: int, *, typos: bool) -> list[list[Analysis]]:
    """Up to `count` analyses of each composed word, best first. `typos` lets Kiwi respell it."""
    return _run(_best_analyses, words, count, typos) if words else []


def joined(sequences: Sequence[Sequence[tuple[str, str]]]) -> list[str]:
    """How each sequence of (form, tag) is written: 쓰 and 었 give 썼."""
    return _run(_joined, sequences)


def morphemes_of(tokens: Any) -> list[Morpheme]:
    """`tokens` are Kiwi's."""
    return [
        Morpheme(t.form, (tag := t.tag).partition("-")[0], t.start, t.end, t.score, "-I" in tag)
        for t in tokens
    ]


def composed(text: str) -> str:
    """In composed Hangul and without invisible characters, as Kiwi and the dictionary need it."""
    if not _NOT_PLAIN.search(text):
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def composed_with_spans(text: str) -> tuple[str, list[Span] | None]:
    """The composed text and, if that is another text, each of its characters' spans in `text`."""
    if composed(text) == text:
        return text, None
    characters = [(composed(match[0]), match.span()) for match in _CHARACTER.finditer(text)]
    spans = [span for character, span in characters for _ in character]
    return "".join(character for character, _ in characters), spans or None


def _run(work: Callable[..., _Result], *arguments: Any) -> _Result:
    return _delegate(work, *arguments) if _delegate else work(*arguments)


def _analyse(texts: Sequence[str]) -> list[list[Morpheme]]:
    cleaned = list(map(composed_with_spans, texts))
    analyses = map(morphemes_of, kiwi().tokenize([text for text, _ in cleaned]))
    return [
        _moved(morphemes, spans) if spans else morphemes
        for morphemes, (_, spans) in zip(analyses, cleaned, strict=True)
    ]


def _moved(morphemes: list[Morpheme], spans: list[Span]) -> list[Morpheme]:
    starts, ends = [*(start for start, _ in spans), spans[-1][1]], [0, *(end for _, end in spans)]
    return [
        m._replace(start=starts[m.start], end=max(ends[m.end], starts[m.start])) for m in morphemes
    ]


def _analyse_as_written(texts: Sequence[str]) -> list[list[Morpheme]]:
    return list(map(morphemes_of, kiwi().tokenize(texts, override_config=_as_written())))


def _best_analyses(words: Sequence[str], count: int, typos: bool) -> list[list[Analysis]]:
    found = kiwi().analyze(
        words, count, typos=_typos() if typos else None, override_config=_as_written()
    )
    return [[(morphemes_of(tokens), score) for tokens, score in analyses] for analyses in found]


def _joined(sequences: Sequence[Sequence[tuple[str, str]]]) -> list[str]:
    return [kiwi().join(sequence) for sequence in sequences]


@cache
def _as_written() -> Any:
    config = copy.copy(kiwi().global_config)
    config.space_tolerance, config.integrate_allomorph = 1, False
    return config


@cache
def _typos() -> Any:
    from kiwipiepy import TypoDefinition, TypoTransformer, basic_typos_with_continual

    # Kiwi finds a stem that ends in 시 in 계셔요, but not in its commoner spelling, 계세요.
    return basic_typos_with_continual | TypoTransformer([TypoDefinition(["셔요"], ["세요"], 0.1)])
