"""A table of version 1. It has nouns, verbs and adjectives, and a row for each entry."""

import lzma
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, compress

import numpy as np
import orjson
import safetensors.numpy

from koelmo.model import Embedder
from koelmo.model.arrays import Floats, Ids, unit_length
from koelmo.model.text.morphemes import Morpheme, analyse
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Entry, Headword
from koelmo.senses.legacy.features import collocations, use_features
from koelmo.senses.table.groups import Groups
from koelmo.senses.table.scored import ScoredEntry
from koelmo.senses.words.uses import PARTS_OF_SPEECH, Spot, Use

FILES = ("entries.json.xz", "table.safetensors.xz")
# Labelled uses were counted apart for each of these groups of Kiwi's tags.
_TAG_GROUPS = {"NNG": 0, "VV": 0, "NNP": 1, "VA": 1, "VCN": 1, "NNB": 2, "VX": 2}
_PARTS = {part for tag in _TAG_GROUPS for part in PARTS_OF_SPEECH[tag]}
_NO_ENTRY = Entry("", "", None, None, 0, 0, [])


@lru_cache(2)
def read_dictionary(content: bytes) -> Dictionary:
    entries = (Entry(*fields) for fields in orjson.loads(lzma.decompress(content)))
    return Dictionary(entry for entry in entries if entry.part_of_speech in _PARTS)


def _was_a_word(use: Use) -> bool:
    head = use.morphemes[use.first].tag
    is_suffix = use.first == use.last and head[0] == "X"
    is_phrase = use.tag == "NNG" and head[0] == "V"  # 매운맛
    return use.role == "word" and use.tag in _TAG_GROUPS and not (is_suffix or is_phrase)


class FirstTable:
    knows_definitions = False

    def __init__(self, dictionary: Dictionary, packed: bytes) -> None:
        self.dictionary = dictionary
        self.admits: Callable[[Use], bool] | None = _was_a_word
        arrays = safetensors.numpy.load(lzma.decompress(packed))
        gaps = np.ascontiguousarray(arrays.pop("collocations.gaps").T).view("<u4")[:, 0]
        self._keys, self._places = gaps.cumsum(dtype=np.uint32), arrays.pop("collocations.places")
        self._learnt = {name: array.astype(np.float32) for name, array in arrays.items()}
        self._centres = unit_length(self._learnt.pop("glosses.centres"))

        words = dictionary.headwords.values()
        self._word_of = {headword: word for word, headword in enumerate(dictionary.headwords)}
        self._words = Groups(np.array([len(entries) + 1 for entries in words]))
        self._entries = [entry for entries in words for entry in (*entries, _NO_ENTRY)]
        # Only homographs have a classifier, and only words with a choice have centres.
        is_homograph = (self._words.sizes > 2)[self._words.group]
        self._classifier = np.where(is_homograph, np.cumsum(is_homograph) - 1, -1)
        glosses = np.array([len(entry.glosses) for entry in self._entries])
        self._glosses = Groups(glosses * (is_homograph | (glosses > 1)))

    def analyse(self, texts: Sequence[str]) -> list[list[Morpheme]]:
        return analyse(texts)

    def centres_of(self, headword: Headword) -> Floats:
        if (word := self._word_of.get(headword)) is None:
            return self._centres[:0]
        first = self._words.starts[word]
        start, end = self._glosses.starts[[first, first + self._words.sizes[word] - 1]]
        return self._centres[start:end]

    def score(
        self, texts: Sequence[str], spots: Sequence[Sequence[Spot]], embedder: Embedder
    ) -> tuple[list[list[ScoredEntry]], Floats]:
        by_text = [list(chain.from_iterable(some)) for some in spots]
        contexts, shapes = use_features(texts, by_text, embedder)
        projected = contexts @ self._learnt["projection.weights"] + self._learnt["projection.bias"]
        vectors, uses = unit_length(projected[:, :-1]), list(chain.from_iterable(by_text))
        scored: list[list[ScoredEntry]] = [[] for _ in uses]
        if len(listed := np.flatnonzero([use.headword in self._word_of for use in uses])):
            of_uses = np.column_stack([shapes, projected[:, -1] / 4])[listed]
            found = self._scored([uses[at] for at in listed], vectors[listed], of_uses)
            for use, entry in found:
                scored[listed[use]].append(entry)
        return scored, vectors

    def _scored(
        self, uses: list[Use], vectors: Floats, of_uses: Floats
    ) -> list[tuple[int, ScoredEntry]]:
        words = np.array([self._word_of[use.headword] for use in uses])
        candidates = Groups(self._words.sizes[words])
        use, learnt = candidates.group, self._learnt
        rows = self._words.starts[words][use] + candidates.place
        pairs = [(uses[at], self._entries[row]) for at, row in zip(use, rows, strict=True)]
        is_entry = candidates.place < candidates.sizes[use] - 1

        glosses = Groups(self._glosses.sizes[rows])
        index = self._glosses.starts[rows][glosses.group] + glosses.place
        cosines = np.einsum("gd,gd->g", self._centres[index], vectors[use[glosses.group]])
        ranked, best = cosines + learnt["glosses.priors"][index], np.zeros(len(rows), np.int64)
        is_best = ranked == glosses.max(ranked)[glosses.group]
        best[glosses.group[is_best]] = glosses.place[is_best]

        def each(value: Callable[[Use, Entry], float]) -> Floats:
            return np.array([value(*pair) for pair in pairs], np.float32) * is_entry

        def beside_the_best(values: Floats) -> list[Floats]:
            highest = candidates.max(np.where(is_entry, values, -np.inf))[use]
            return [values, highest, (values - highest) * is_entry]

        def as_shares(values: Floats) -> list[Floats]:
            total = candidates.sum(values)[use]
            return [np.log1p(values) / 3, np.log1p(total) / 3, values / (total + 1)]

        agrees = each(lambda u, entry: entry.part_of_speech in PARTS_OF_SPEECH[u.tag])
        hanja = each(
            lambda u, entry: bool(u.origins) * (1 - 2 * u.origins.isdisjoint(entry.origins))
        )
        scores = self._classifier_scores(uses, candidates, rows, vectors)
        columns = [
            *(is_entry, agrees, candidates.max(agrees)[use], candidates.sizes[use] > 2),
            self._glosses.sizes[rows - candidates.place] > 0,
            *beside_the_best(hanja),
            *beside_the_best(scores),
            scores[(candidates.starts + candidates.sizes - 1)[use]],
            *beside_the_best(glosses.max(cosines)),
            *beside_the_best(glosses.sum(cosines / glosses.sizes[glosses.group])),
            *beside_the_best(each(lambda _, entry: entry.level / 3)),
            *as_shares(each(lambda _, entry: entry.example_count)),
            *as_shares(learnt["counts"][rows, [_TAG_GROUPS[u.tag] for u, _ in pairs]]),
            *as_shares(learnt["counts"][rows].sum(1)),
        ]
        evidence = np.column_stack([*columns, of_uses[use] * ~is_entry[:, None]])
        hidden = evidence @ learnt["ranker.hidden_weights"] + learnt["ranker.hidden_bias"]
        probabilities = candidates.softmax(np.maximum(hidden, 0) @ learnt["ranker.output_weights"])
        every = zip(use.tolist(), probabilities.tolist(), pairs, best.tolist(), strict=True)
        return [
            (at, ScoredEntry(probability, entry, gloss, None))
            for at, probability, (_, entry), gloss in compress(every, is_entry)
        ]

    def _classifier_scores(
        self, uses: list[Use], candidates: Groups, rows: Ids, vectors: Floats
    ) -> Floats:
        learnt, scores = self._learnt, np.zeros(len(rows), np.float32)
        at = self._classifier[rows][has_one := self._classifier[rows] >= 0]
        weights = learnt["classifiers.weights"][at] * learnt["classifiers.steps"][at]
        scores[has_one] = np.einsum("cd,cd->c", weights, vectors[candidates.group[has_one]])
        scores[has_one] += learnt["classifiers.bias"][at]

        around = [
            collocations(u) if n > 2 else {} for u, n in zip(uses, candidates.sizes, strict=True)
        ]
        keys = np.fromiter(chain.from_iterable(around), np.uint32)
        strengths = np.fromiter(chain.from_iterable(map(dict.values, around)), np.float32)
        first = np.searchsorted(self._keys, keys)
        matches = Groups(np.searchsorted(self._keys, keys, "right") - first)
        stored = first[matches.group] + matches.place
        use, place = (
            Groups(np.array(list(map(len, around)))).group[matches.group],
            self._places[stored],
        )
        added = learnt["collocations.weights"][stored] * 0.005 * strengths[matches.group]
        fits = place < candidates.sizes[use]
        np.add.at(scores, (candidates.starts[use] + place)[fits], added[fits])
        return scores
