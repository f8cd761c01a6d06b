"""Scores senses that a user gave by example, beside those of the sense table.

The table has no classifier for them. So each sense, the user's or the dictionary's, is compared
by a use's mean cosine with that sense's examples. Unlike a cosine with their centre, that does not
favour the sense that has more examples.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import UserWords
from koelmo.senses.dictionary.entries import Dictionary, Headword
from koelmo.senses.dictionary.glossary import OwnSense
from koelmo.senses.table.examples import Example, dictionary_examples, encode
from koelmo.senses.table.ranking import ScoredEntry
from koelmo.senses.table.sense_table import SenseTable


def own_weight(mean_cosine: float) -> float:
    """A sense's odds against the dictionary's are `own_weight` / `rival_weight`.

    The constants are a logistic regression's, fitted on labelled uses, with one entry of each
    homograph known by three examples alone.
    """
    return math.exp(10 * mean_cosine + 1.2)


def rival_weight(mean_cosine: float) -> float:
    return math.exp(14 * mean_cosine)


def gloss_means(
    headwords: Sequence[Headword], table: SenseTable, embedder: Embedder
) -> dict[Headword, dict[tuple[int, int], Floats]]:
    """The mean sense vector of the dictionary's examples, by word, then by entry and gloss."""
    dictionary = table.layout.dictionary
    known = [headword for headword in headwords if headword in dictionary.headwords]
    grouped: dict[Headword, dict[tuple[int, int], list[Floats]]] = {word: {} for word in headwords}
    if known:
        data = encode(list(dictionary_examples(dictionary, known)), dictionary, embedder)
        vectors, _ = table.projection(data.vectors.astype(np.float32))
        for example, vector in zip(data.examples, vectors, strict=True):
            place = (example.entry, example.gloss or 0)
            grouped[example.headword].setdefault(place, []).append(vector)
    return {
        word: {place: np.mean(some, axis=0) for place, some in glosses.items()}
        for word, glosses in grouped.items()
    }


class OwnSenses:
    def __init__(
        self,
        senses: Sequence[OwnSense],
        dictionary: Dictionary,
        user_words: UserWords,
        table: SenseTable,
        embedder: Embedder,
    ) -> None:
        """`dictionary` holds these senses' entries as well as the table's."""
        examples = [
            Example(text, sense.headword, number)
            for number, sense in enumerate(senses)
            for text in sense.examples
        ]
        data = encode(examples, dictionary, embedder, user_words)
        if lacking := [example for example in examples if example not in data.examples]:
            sense, text = senses[lacking[0].entry], lacking[0].text
            raise TaskError(f"{sense.source}: {sense.entry.word!r} is not in the example {text!r}")
        vectors, _ = table.projection(data.vectors.astype(np.float32))
        numbers = np.array([example.entry for example in examples])
        self._own: dict[Headword, list[tuple[OwnSense, Floats]]] = defaultdict(list)
        for number, sense in enumerate(senses):
            self._own[sense.headword].append((sense, vectors[numbers == number].mean(0)))
        self._rivals = gloss_means(list(self._own), table, embedder)

    def added_to(
        self, scored: list[ScoredEntry], headword: Headword, vector: Floats
    ) -> list[ScoredEntry]:
        """The table's entries keep their proportions, and share what the user's senses leave."""
        if not (own := self._own.get(headword)):
            return scored
        weights = [own_weight(float(mean @ vector)) for _, mean in own]
        rivals = [rival_weight(float(mean @ vector)) for mean in self._rivals[headword].values()]
        # Where the table doubts that any of its entries fits, the user's senses gain.
        rival = max(rivals, default=0) * sum(s.probability for s in scored)
        total = sum(weights) + rival
        return [s._replace(probability=s.probability * rival / total) for s in scored] + [
            ScoredEntry(weight / total, sense.entry, sense.entry.glosses[0])
            for weight, (sense, _) in zip(weights, own, strict=True)
        ]
