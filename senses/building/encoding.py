"""Finds each example's word as the tagger would, and describes its context."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.states import recurrent_states
from koelmo.model.text.morphemes import analyse_as_written
from koelmo.senses.building.labels import Example
from koelmo.senses.dictionary.entries import LEXICAL, Headword
from koelmo.senses.table.context import Keys, contexts_of
from koelmo.senses.words.locator import Located, Locator
from koelmo.senses.words.sentences import in_chunks, sentences_of
from koelmo.senses.words.uses import Spot


@dataclass(frozen=True)
class EncodedExamples:
    examples: list[Example]  # those in which the word was found
    spots: list[list[Headword]]  # for each, the rival words at its place
    # These have a row for each rival.
    vectors: NDArray[np.float16]
    keys: Keys
    shapes: Floats


def encode(examples: Sequence[Example], locator: Locator, embedder: Embedder) -> EncodedExamples:
    by_text = defaultdict(list)
    for example in examples:
        by_text[example.text].append(example)
    waiting, listed = list(by_text.values()), locator.dictionary.headwords
    kept, rivals, parts = list[Example](), list[list[Headword]](), []
    texts = tqdm(by_text, "Reading examples", leave=False, delay=2)
    for sentences in in_chunks(sentences_of(texts, locator.dictionary)):
        analyses = analyse_as_written([sentence.text for sentence in sentences])
        found = []
        for located in locator.locate(sentences, analyses, grammar=True):
            sentence, uses = located.sentence, []
            for example in list(waiting[sentence.row]):
                if spot := _spot_of(example, located):
                    waiting[sentence.row].remove(example)
                    uses += (spot := [use for use in spot if use.headword in listed])
                    kept.append(example)
                    rivals.append([use.headword for use in spot])
            found += [(sentence.text, uses)] * bool(uses)
        if found:
            its_texts, its_uses = zip(*found, strict=True)
            contexts = contexts_of(its_texts, its_uses, recurrent_states(embedder, its_texts))
            parts.append((contexts.vectors.astype(np.float16), contexts.keys, contexts.shapes))
    return EncodedExamples(kept, rivals, *map(np.concatenate, zip(*parts, strict=True)))


def _spot_of(example: Example, located: Located) -> Spot | None:
    spots = located.spots_of(example.headword)
    if example.start is not None:
        starts = (located.sentence.as_given(spot[0].start, spot[0].end)[0] for spot in spots)
        return next((s for s, at in zip(spots, starts, strict=True) if at == example.start), None)
    if example.headword[1] not in LEXICAL:
        return spots[0] if len(spots) == 1 else None  # of two particles, either may be meant
    spots = [spot for spot in spots if spot[0].role != "inner"]
    return next(iter(spots or located.narrowed_to(example.headword).spots), None)
