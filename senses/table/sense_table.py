"""Scores uses against the dictionary's definitions.

1. The encoder turns a use's context into a short sense vector.
2. Each definition gets evidence: that vector's cosine with the centre of its examples, the score of
   the word's own classifier, how common it is, and whether its part of speech agrees with the use.
3. The ranker turns evidence into logits, and all the rival uses at a spot share one softmax.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress

import numpy as np

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.states import recurrent_states
from koelmo.model.text.morphemes import Morpheme, analyse_as_written
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Headword
from koelmo.senses.table.context import contexts_of
from koelmo.senses.table.evidence import Candidates, evidence_of_rows, evidence_of_uses
from koelmo.senses.table.groups import Groups
from koelmo.senses.table.layout import Layout
from koelmo.senses.table.parameters import Parameters
from koelmo.senses.table.scored import ScoredEntry
from koelmo.senses.words.uses import Spot, Use


class SenseTable:
    knows_definitions = True
    admits: Callable[[Use], bool] | None = None

    def __init__(self, dictionary: Dictionary, parameters: Parameters) -> None:
        self.dictionary, self._parameters = dictionary, parameters
        self._layout = Layout(dictionary)

    def analyse(self, texts: Sequence[str]) -> list[list[Morpheme]]:
        return analyse_as_written(texts)

    def score(
        self, texts: Sequence[str], spots: Sequence[Sequence[Spot]], embedder: Embedder
    ) -> tuple[list[list[ScoredEntry]], Floats]:
        learnt = self._parameters
        by_text = [[use for spot in some for use in spot] for some in spots]
        contexts = contexts_of(texts, by_text, recurrent_states(embedder, texts))
        all_vectors, no_word_logits = learnt.encoder(contexts.vectors)
        covered = [use.headword in self._layout.word_of for some in by_text for use in some]
        if not any(covered):
            return [[] for _ in covered], all_vectors

        headwords = list(compress((use.headword for some in by_text for use in some), covered))
        spot = Groups(np.array([len(spot) for some in spots for spot in some])).group
        chosen = np.array(covered)
        sizes = np.unique(spot[chosen], return_counts=True)[1]
        candidates = Candidates(headwords, sizes, self._layout)
        vectors, shapes = all_vectors[chosen], contexts.shapes[chosen]
        of_rows = evidence_of_rows(
            candidates, vectors, contexts.keys[chosen], shapes, learnt.definitions
        )
        of_uses = evidence_of_uses(
            candidates, shapes, no_word_logits[chosen], learnt.other_homographs
        )
        probabilities = candidates.of_spots.softmax(
            learnt.ranker(of_rows, of_uses, candidates.group)
        )
        scored = self._by_entry(headwords, probabilities.tolist())
        return [next(scored) if is_covered else [] for is_covered in covered], all_vectors

    def centres_of(self, headword: Headword) -> Floats:
        rows = self._layout.rows_of(headword) if headword in self._layout.word_of else range(1)
        return self._parameters.definitions.centres[rows.start : rows.stop - 1]

    def _by_entry(
        self, headwords: list[Headword], probabilities: list[float]
    ) -> Iterator[list[ScoredEntry]]:
        at = 0
        for headword in headwords:
            scored = []
            for entry in self.dictionary.headwords[headword]:
                glosses = probabilities[at : (at := at + len(entry.glosses))]
                scored.append(
                    ScoredEntry(sum(glosses), entry, glosses.index(max(glosses)), glosses)
                )
            at += 1  # "none of these"
            yield scored
