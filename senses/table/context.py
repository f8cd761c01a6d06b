"""What is known of a use before any definition is considered. It is part of the table's format.

All of a chunk's morphemes are laid end to end, so that numpy describes every use at once.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Ids
from koelmo.model.states import States
from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.words.uses import PARTS_OF_SPEECH, Role, Use

Keys = NDArray[np.uint32]

# Kiwi's tags, by the first of these that each starts with.
_KINDS = ["NNP", "NNG", "NNB", "NP", "NR", "VV", "VA", "VX", "XR", "SL", "JKS", "JKC", "JKO"]
_KINDS += ["JKB", "JKG", "JKV", "JX", "J", "ETM", "EC", "EF", "E", "MM", "M", "XS", "SN", "S", ""]
_EDGE = len(_KINDS)  # the kind of what lies beyond a sentence
_PADDING = [Morpheme("", "edge", 0, 0, 0.0)] * 3
_USE_TAGS = list(PARTS_OF_SPEECH)
_ROLES = get_args(Role)
_NEARBY = 3  # content words on each side that count as collocations
_TOPIC_REACH = 8  # and as the topic


def _among(*kinds: str) -> NDArray[np.bool_]:
    return np.array([kind in kinds for kind in [*_KINDS, "edge"]])


_IS_CONTENT = _among("NNP", "NNG", "NP", "VV", "VA", "XR", "SL")
_IS_VERB, _IS_EDGE = _among("VV", "VA"), _among("edge")
_IS_NOUN = _among("NNP", "NNG", "NNB", "NP", "NR", "SL", "SN")
_CASES = [_among("JKO"), _among("JKS", "JKC", "JX"), _among("JKB")]  # object, subject, adverbial

# How much each column of `Contexts.keys` counts.
STRENGTHS = np.array([1.0] * 14 + [0.7] * 6 + [0.5] * (5 + 2 * _NEARBY), np.float32)


@dataclass(frozen=True)
class Contexts:
    """Each has a row per use."""

    vectors: Floats  # the network's states at the word, and the vectors of the words around it
    keys: Keys  # the morphemes around it, each hashed with its place and the headword; 0 for none
    shapes: Floats  # how it sits among its neighbours: a piece of a name or a typo sits oddly


def contexts_of(texts: Sequence[str], uses: Sequence[Sequence[Use]], states: States) -> Contexts:
    """`uses` has a list for each text, and `states` are those of the texts."""
    flat, around = list(chain.from_iterable(uses)), _Surroundings(texts, uses)
    bases = np.cumsum([0, *map(len, texts)])
    token_starts = states.offsets[:, 0] + np.repeat(bases[:-1], states.counts)
    token_ends = states.offsets[:, 1] + np.repeat(bases[:-1], states.counts)
    first_tokens = np.cumsum([0, *states.counts])

    def token_at(text: Ids, offset: Ids) -> Ids:
        """Never another text's. A text that has no token gets the row of zeros."""
        found = np.searchsorted(token_starts, bases[text] + offset, side="right") - 1
        lowest, highest = first_tokens[text], first_tokens[text + 1] - 1
        return np.where(lowest <= highest, found.clip(lowest, highest), -1)

    text = np.repeat(np.arange(len(texts)), list(map(len, uses)))
    start, end = np.array([use.start for use in flat]), np.array([use.end for use in flat])
    first, last = token_at(text, start), token_at(text, end - 1)
    word = np.where(around.kind == _EDGE, -1, token_at(around.text, around.start))

    size, width = states.recurrent.shape[1], states.tokens.shape[1]
    vectors = np.empty((len(flat), size + 5 * width), np.float32)
    vectors[:, :size] = states.recurrent[first]
    several = np.flatnonzero(first != last)
    vectors[several, :size] = (vectors[several, :size] + states.recurrent[last[several]]) / 2
    others = vectors[:, size:].reshape(len(flat), 5, width)
    argument = np.where(around.arguments[0] > 0, *around.arguments[:2])
    neighbours = [around.nearby[_NEARBY - 1], around.nearby[_NEARBY], argument, around.next_verb]
    others[:, :4] = states.tokens[word[np.column_stack(neighbours)]]
    others[:, 4] = around.topics(states.tokens, word)

    splits_alike = [
        np.append(token_starts, -1)[first] == bases[text] + start,
        np.append(token_ends, -1)[last] == bases[text] + end,
        first == last,
    ]
    written = (t[use.start : use.end] for t, some in zip(texts, uses, strict=True) for use in some)
    joined = around.joins(start, end)
    keys = around.keys(flat, np.fromiter(map(_hashed, written), np.int64), joined)
    return Contexts(vectors, keys, around.shapes(flat, [*joined, *splits_alike]))


class _Surroundings:
    """The morphemes of every analysis, and for each use the places of those that matter to it.

    Place 0 is padding, and stands for none.
    """

    def __init__(self, texts: Sequence[str], uses: Sequence[Sequence[Use]]) -> None:
        morphemes, text, places = list(_PADDING), [0] * len(_PADDING), list[int]()
        base_of: dict[int, int] = {}
        for number, some in enumerate(uses):
            for use in some:
                if (base := base_of.get(id(use.morphemes))) is None:
                    base = base_of[id(use.morphemes)] = len(morphemes)
                    morphemes += use.morphemes + _PADDING
                places += (base + use.first, base + use.last)
            text += [number] * (len(morphemes) - len(text))
        forms, tags, starts, ends, log_probabilities, irregular = zip(*morphemes, strict=True)
        self.text, self.start, self.end = np.array(text), np.array(starts), np.array(ends)
        self.log_probability, self.is_irregular = np.array(log_probabilities), np.array(irregular)
        self.kind = kind = np.fromiter(map(_kind_of, tags), np.int64)
        self.name = np.fromiter(map(_name_of, forms, tags), np.int64)
        self.first, self.last = first, last = np.array(places).reshape(-1, 2).T

        is_edge, every = _IS_EDGE[kind], np.arange(len(kind))

        def latest(is_wanted: NDArray[np.bool_]) -> Ids:
            return np.maximum.accumulate(np.where(is_wanted | is_edge, every, 0))

        def soonest(is_wanted: NDArray[np.bool_]) -> Ids:
            return np.minimum.accumulate(np.where(is_wanted | is_edge, every, every[-1])[::-1])[
                ::-1
            ]

        def real(places: Ids) -> Ids:
            return np.where(is_edge[places], 0, places)

        self._opening, self._closing = latest(is_edge)[first], soonest(is_edge)[last]
        self.previous_verb = real(latest(_IS_VERB[kind])[first - 1])
        self.next_verb = real(soonest(_IS_VERB[kind])[last + 1])
        # The nearest particle of each case in the clause, and the noun that it follows.
        particles = (real(latest(case[kind])[first - 1]) for case in _CASES)
        self.particles = [np.where(place > self.previous_verb, place, 0) for place in particles]
        self.arguments = [real(latest(_IS_NOUN[kind])[place]) for place in self.particles]

        self._content = content = np.append(0, np.flatnonzero(_IS_CONTENT[kind]))
        self._before, self._after = np.searchsorted(content, np.array([first, last + 1]))
        steps = [self._before + n for n in range(-_NEARBY, 0)] + [
            self._after + n for n in range(_NEARBY)
        ]
        self.nearby = [self._content_word(step) for step in steps]

    def _content_word(self, rank: Ids) -> Ids:
        place = np.append(self._content, 0)[rank.clip(0, len(self._content))]
        return np.where((self._opening < place) & (place < self._closing), place, 0)

    def topics(self, vectors: Floats, row_of: Ids) -> Floats:
        """The sum of the nearest content words' vectors, scaled as one word's is."""
        content = self._content
        sums = np.zeros((len(content) + 1, vectors.shape[1]))  # float32 would depend on the batch
        np.cumsum(vectors[row_of[content]], axis=0, dtype=np.float64, out=sums[1:])
        low = np.maximum(
            self._before - _TOPIC_REACH, np.searchsorted(content, self._opening, "right")
        )
        high = np.minimum(self._after + _TOPIC_REACH, np.searchsorted(content, self._closing))
        count = self._before - low + high - self._after
        total = sums[self._before] - sums[low] + sums[high] - sums[self._after]
        topics: Floats = total / np.sqrt(np.maximum(count, 1))[:, None]
        return topics

    def joins(self, start: Ids, end: Ids) -> list[NDArray[np.bool_]]:
        """Whether each use touches the morpheme before it, and the one after it."""
        before, after = self.first - 1, self.last + 1
        return [
            (self.end[before] >= start) & (self.kind[before] != _EDGE),
            (self.start[after] <= end) & (self.kind[after] != _EDGE),
        ]

    def keys(self, uses: list[Use], written: Ids, joined: list[NDArray[np.bool_]]) -> Keys:
        name, kind, first, last = self.name, self.kind, self.first, self.last
        m1, m2, m3, p1, p2, p3 = (
            name[place] for place in (first - 1, first - 2, first - 3, last + 1, last + 2, last + 3)
        )
        own = np.fromiter((_hashed(use.tag + use.role) for use in uses), np.int64)
        frame = sum((place > 0) << case for case, place in enumerate(self.particles))
        columns = [
            *((own, self.is_irregular[last]), (written,), (m1,), (p1,), (m2, m1), (p1, p2)),
            *((name[self.nearby[_NEARBY - 1]],), (name[self.nearby[_NEARBY]],)),
            *((name[self.arguments[0]],), (name[self.arguments[1]],), (name[self.particles[2]],)),
            *((name[self.next_verb],), (kind[first - 1], joined[0]), (kind[last + 1], joined[1])),
            *((m2,), (p2,), (m1, p1), (kind[first - 2], kind[first - 1]), (frame,)),
            (kind[last + 1], kind[last + 2]),
            *((m3,), (p3,), (name[self.previous_verb],), (name[self.arguments[2]],)),
            (name[self._closing - 1],),  # a question mark tells 누구 "who" from "someone"
        ]
        word = np.fromiter((_hashed(use.headword[0]) for use in uses), np.int64)
        keys = [_mixed(word, number, *parts) for number, parts in enumerate(columns)]
        keys += [
            np.where(place > 0, _mixed(word, len(columns), name[place]), 0) for place in self.nearby
        ]
        return np.column_stack(keys).astype(np.uint32)

    def shapes(self, uses: list[Use], more: list[NDArray[np.bool_]]) -> Floats:
        before, after = self.first - 1, self.last + 1
        tags = np.fromiter((_TAG_NUMBERS.get(use.tag, len(_USE_TAGS)) for use in uses), np.int64)
        roles = np.fromiter((_ROLES.index(use.role) for use in uses), np.int64)
        lengths = np.array([(use.end - use.start, len(use.headword[0])) for use in uses])
        columns = [
            np.eye(len(_USE_TAGS) + 1, dtype=np.float32)[tags],
            np.eye(len(_ROLES), dtype=np.float32)[roles],
            *(np.eye(_EDGE + 1, dtype=np.float32)[self.kind[place]] for place in (before, after)),
            *(self.log_probability[place] / 10 for place in (before, self.first, after)),
            *(self.end[place] - self.start[place] == 1 for place in (before, after)),
            *(lengths == 1).T,
            lengths[:, 0] > lengths[:, 1],  # there is a space or a particle inside it
            self.first < self.last,
            np.array([use.handicap for use in uses]) / 5,
            *more,
        ]
        return np.column_stack(columns).astype(np.float32)


_TAG_NUMBERS = {tag: number for number, tag in enumerate(_USE_TAGS)}
_SAME_ENDING = str.maketrans("아여았였", "어어었었")


def _mixed(word: Ids, column: int, *parts: NDArray[np.generic]) -> Ids:
    """A hash of 32 bits. The products overflow, and are meant to."""
    mixed = word * 64 + column
    for part in parts:
        mixed = (mixed ^ (mixed >> 29) ^ (part.astype(np.int64) << 20)) * 0x2545F4914F6CDD1D
    return (mixed >> 32) & 0xFFFFFFFF


@lru_cache(100_000)
def _hashed(text: str) -> int:
    return zlib.crc32(text.encode())


@lru_cache(100_000)
def _name_of(form: str, tag: str) -> int:
    """-아서 and -어서 are one ending, and every number is one word."""
    form = form.translate(_SAME_ENDING) if tag[0] == "E" else "" if tag == "SN" else form
    return zlib.crc32(f"{form} {tag[0]}".encode())


@lru_cache(1000)
def _kind_of(tag: str) -> int:
    return _EDGE if tag == "edge" else next(n for n, k in enumerate(_KINDS) if tag.startswith(k))
