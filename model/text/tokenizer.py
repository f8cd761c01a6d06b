"""Text to morpheme-like tokens, with offsets into the text as it was given.

A Unigram model splits one white-space word at a time, so results are cached by word. It scores each
piece twice, as the start of a word (written after a space) and inside one; the network sees one
piece. Offsets are kept here because the library's own lose characters when Hangul is composed.

Scores cannot tell that 차가 is a noun and its particle, while 차가운 is not. So a tokenizer also
lists the words that it cuts before it splits them.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate, pairwise, takewhile
from typing import Any

import numpy as np
import regex
import tokenizers
from numpy.typing import NDArray
from tokenizers import models, pre_tokenizers

from koelmo.model.text.characters import spell
from koelmo.model.text.folding import Folds, as_normalizer, fold, folds_of

UNKNOWN_ID = 0
EDGE_ID = 1
MAX_SENTENCE_TOKENS = 96  # training cuts a longer line into parts of this length
# Each holds a space, so no word of a user's text can match one.
RESERVED_PIECES = ("[unknown piece]", "[text edge]")

_CACHED_WORDS = 50_000
_LONGEST_CACHED_WORD = 32

WORD = re.compile(r"\S+")
HANGUL_WORD = re.compile("[가-힣]+")
_ONE_CODE_POINT_EACH = re.compile(r"[!-~가-힣ㄱ-ㅣ]+")
_INVISIBLE = r"\p{Cc}\p{Default_Ignorable_Code_Point}"
_MARK = r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{Extended_Pictographic}"
_FINAL = r"[\u11a8-\u11c2]"
# What a reader sees as one character. The repeat is bounded so that a token's length is too.
_CHARACTER = regex.compile(
    rf"\p{{RI}}\p{{RI}}|(?:[\u1100-\u1112][\u1161-\u1175]{_FINAL}?|\p{{HST=LV}}{_FINAL}"
    rf"|[^{_INVISIBLE}])(?:{_MARK}){{0,15}}"
)
# A tokenizer that folds nothing keeps every vowel and final jamo with the character before it.
_UNFOLDED_CHARACTER = regex.compile(
    rf"\p{{RI}}\p{{RI}}|[^{_INVISIBLE}](?:[\p{{HST=V}}\p{{HST=T}}]|{_MARK}){{0,15}}"
)
_CODE_POINT = regex.compile(".", regex.DOTALL)

Span = tuple[int, int]
Cuts = Mapping[str, int]  # by Hangul word, the length of the noun that it starts with
_Splitter = Callable[[str], list[str]]  # of a composed and folded word
# A word's spellings, whether each starts the word, and their spans unless their lengths give them.
_SplitWord = tuple[tuple[str, ...], tuple[bool, ...], tuple[Span, ...] | None]


@dataclass(frozen=True, slots=True)
class Tokens:
    """One tokenised text. `spellings` are the tokens as the network reads them: see `fold`."""

    spellings: list[str]
    offsets: list[tuple[int, int]]
    starts_word: list[bool]

    def tokens_per_word(self) -> NDArray[np.int64]:
        return np.diff(np.flatnonzero(self.starts_word), append=len(self.starts_word))


def spans_when_joined(given: Sequence[str]) -> list[tuple[int, int]]:
    starts = accumulate((len(token) + 1 for token in given), initial=0)
    return [(at, at + len(token)) for at, token in zip(starts, given, strict=False)]


class Tokenizer:
    def __init__(self, unigram: tokenizers.Tokenizer) -> None:
        self._unigram = unigram
        self._id_of: Callable[[str], int | None] = unigram.model.token_to_id
        self.folds = folds_of(unigram.normalizer)
        # The last entries hold the cuts, such as " 차 가". With a space inside, they match no word.
        entries = map(unigram.id_to_token, reversed(range(unigram.get_vocab_size())))
        halves = takewhile(lambda parts: len(parts) == 3, (str(e).split(" ") for e in entries))
        self.cuts: Cuts = {noun + rest: len(noun) for _, noun, rest in halves}
        # One string per piece, so that the token cache finds it without hashing or comparing it.
        spelling_of = cache(lambda id_: sys.intern(str(unigram.id_to_token(id_)).lstrip(" ")))
        split_composed = partial(_split_composed, unigram.model.tokenize, spelling_of, self.cuts)
        self._split_word = partial(_split_word, split_composed, self.folds)
        self._split_short_word = lru_cache(_CACHED_WORDS)(self._split_word)

    @cached_property
    def pieces(self) -> list[str]:
        """In the order of their ids. Listing them is slow, and embedding does not need it."""
        ids = self._unigram.get_vocab()
        return sorted((piece for piece in ids if piece[0] != " "), key=ids.__getitem__)

    @classmethod
    def from_scores(
        cls, scores: Sequence[tuple[str, float, float]], folds: Folds, cuts: Cuts | None = None
    ) -> "Tokenizer":
        """`scores` holds each piece with its log probability at a word's start, and inside one."""
        entries = [(piece, 0.0) for piece in RESERVED_PIECES]
        entries += [(piece, inside) for piece, _, inside in scores]
        entries += [(" " + piece, at_start) for piece, at_start, _ in scores]
        entries += [(f" {word[:at]} {word[at:]}", 0.0) for word, at in sorted((cuts or {}).items())]
        unigram = tokenizers.Tokenizer(models.Unigram(entries, UNKNOWN_ID))
        unigram.normalizer = as_normalizer(folds)
        unigram.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(" ", split=False)]
        )
        return cls(unigram)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Tokenizer":
        return cls(tokenizers.Tokenizer.from_buffer(content))

    def __reduce__(self) -> tuple[Any, ...]:
        """The cache of split words cannot be pickled, so a copy starts with an empty one."""
        return Tokenizer.from_bytes, (self.to_bytes(),)

    def to_bytes(self) -> bytes:
        return str(self._unigram.to_str()).encode()

    def piece_id(self, spelling: str) -> int:
        # An entry that starts with a space is only a score for the start of a word.
        found = None if spelling.startswith(" ") else self._id_of(spelling)
        return UNKNOWN_ID if found is None else found

    def scores(self) -> list[tuple[str, float, float]]:
        """What `from_scores` was given."""
        pieces = self.pieces[len(RESERVED_PIECES) :]
        return [(piece, self._scores[" " + piece], self._scores[piece]) for piece in pieces]

    def split_score(self, word: str, *, starts_word: bool) -> float:
        """The log probability of a folded word's best split; -inf with an unknown character."""
        tokens = self._unigram.model.tokenize(" " * starts_word + word)
        return sum(self._scores.get(token.value, -math.inf) for token in tokens)

    @cached_property
    def _scores(self) -> dict[str, float]:
        return dict(json.loads(self.to_bytes())["model"]["vocab"])

    def spell(self, spellings: Sequence[str]) -> NDArray[np.int64]:
        return spell(spellings)

    def split_given(self, given: Sequence[str]) -> Tokens:
        """Splits the caller's own tokens into pieces, as if they were joined by spaces."""
        return self.split(" ".join(given))

    def split(self, text: str, *, offsets: bool = True) -> Tokens:
        """Offsets take most of the memory. Without them, `Tokens.offsets` stays empty."""
        spellings: list[str] = []
        spans: list[Span] = []
        starts_word: list[bool] = []
        stop = 0
        for word in text.split():
            is_short = len(word) <= _LONGEST_CACHED_WORD
            pieces, flags, within = (self._split_short_word if is_short else self._split_word)(word)
            spellings += pieces
            starts_word += flags
            if offsets:
                at = end = text.index(word, stop)
                stop = at + len(word)
                if within is None:
                    for piece in pieces:
                        spans.append((end, end := end + len(piece)))
                else:
                    spans += [(at + first, at + last) for first, last in within]
        return Tokens(spellings, spans, starts_word)


def _split_word(split_composed: _Splitter, folds: Folds, word: str) -> _SplitWord:
    # The garbage collector learns to pass over tuples, and would keep visiting cached lists.
    if _ONE_CODE_POINT_EACH.fullmatch(word):
        spellings = split_composed(word)
        return tuple(spellings), _starts_word(len(spellings)), None
    spellings, spans = _split_unusual(split_composed, folds, word)
    return tuple(spellings), _starts_word(len(spellings)), tuple(spans)


@lru_cache(_LONGEST_CACHED_WORD)  # so that cached words share them
def _starts_word(count: int) -> tuple[bool, ...]:
    return (True,) + (False,) * (count - 1) if count else ()


def _split_unusual(
    split_composed: _Splitter, folds: Folds, word: str
) -> tuple[list[str], list[Span]]:
    spellings, spans = list[str](), list[Span]()
    composed = "".join(character for character, _, _ in _characters(word, folds))
    ends = accumulate(map(len, split_composed(composed)))
    cut = length = piece_start = 0  # these count in `composed`
    first = None  # where the current piece starts in `word`
    for character, start, end in _characters(word, folds):
        first = start if first is None else first
        length += len(character)
        while cut < length:  # a cut inside a character is ignored
            cut = next(ends)
        if cut == length:
            spellings.append(composed[piece_start:cut])
            spans.append((first, end))
            piece_start, first = cut, None
    return spellings, spans


def _characters(word: str, folds: Folds) -> Iterator[tuple[str, int, int]]:
    """Each visible character, composed and folded, with its span."""
    pattern = _CHARACTER
    if not folds:  # such a tokenizer also gives tokens to a word that has nothing visible
        pattern = _UNFOLDED_CHARACTER if _UNFOLDED_CHARACTER.search(word) else _CODE_POINT
    for match in pattern.finditer(word):
        yield fold(match[0], folds), match.start(), match.end()


def _split_composed(
    search: Callable[[str], list[tokenizers.Token]],
    spelling_of: Callable[[int], str],
    cuts: Cuts,
    word: str,
) -> list[str]:
    spellings: list[str] = []
    word = " " + word
    if cuts.keys().isdisjoint(HANGUL_WORD.findall(word)):
        tokens = search(word)
    else:
        edges = (m.start() + cuts[m[0]] for m in HANGUL_WORD.finditer(word) if m[0] in cuts)
        tokens = [token for a, b in pairwise([0, *edges, None]) for token in search(word[a:b])]
    for token in tokens:
        if (id_ := token.id) == UNKNOWN_ID:
            # The model joins unknown characters, and each should be a token.
            spellings += token.value.lstrip(" ")
        else:
            spellings.append(spelling_of(id_))
    return spellings
