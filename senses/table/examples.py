"""Example sentences of a sense, turned into the features that a sense table works on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.text.morphemes import Morpheme, UserWords, analyse
from koelmo.senses.dictionary.entries import Dictionary, Headword, bundled_examples
from koelmo.senses.table.features import (
    SHAPE_SIZE,
    Passage,
    collocations,
    context_size,
    use_features,
)
from koelmo.senses.words.uses import Use, dictionary_uses, use_at

_EXAMPLES_PER_CHUNK = 1000


class Example(NamedTuple):
    text: str
    headword: Headword
    entry: int  # its place among the headword's entries; one past the last means that none fits
    gloss: int | None = None  # its place among the entry's glosses, where that is known
    start: int | None = None  # only for a labelled use in running text


@dataclass(frozen=True)
class EncodedExamples:
    """The examples in which the word was found, with a row for each in every other field."""

    examples: list[Example]
    uses: list[Use]
    vectors: NDArray[np.float16]
    shapes: Floats
    collocations: list[dict[int, float]]


def dictionary_examples(dictionary: Dictionary, headwords: list[Headword]) -> Iterator[Example]:
    """A definition counts as an example too, written after its word."""
    examples = bundled_examples()
    for headword in headwords:
        for place, entry in enumerate(dictionary.headwords[headword]):
            for gloss, texts in enumerate(examples.get(entry.id, [])):
                for text in (f"{entry.word} {entry.glosses[gloss]}", *texts):
                    yield Example(text, headword, place, gloss)


def encode(
    examples: list[Example],
    dictionary: Dictionary,
    embedder: Embedder,
    user_words: UserWords = frozenset(),
) -> EncodedExamples:
    kept, uses = list[Example](), list[Use]()
    vectors = [np.zeros((0, context_size(embedder)), np.float16)]
    shapes = [np.zeros((0, SHAPE_SIZE), np.float32)]
    features: list[dict[int, float]] = []
    starts = range(0, len(examples), _EXAMPLES_PER_CHUNK)
    for start in tqdm(starts, "Reading examples", leave=False, disable=len(starts) < 2):
        chunk = examples[start : start + _EXAMPLES_PER_CHUNK]
        found = []
        for example, morphemes in zip(
            chunk, analyse([e.text for e in chunk], user_words), strict=True
        ):
            if use := _use_in(example, morphemes, dictionary):
                kept.append(example)
                uses.append(use)
                found.append(Passage(example.text, morphemes, [use]))
                features.append(collocations(use, morphemes))
        if found:
            some_vectors, some_shapes = use_features(found, embedder)
            vectors.append(some_vectors.astype(np.float16))
            shapes.append(some_shapes)
    return EncodedExamples(kept, uses, np.concatenate(vectors), np.concatenate(shapes), features)


def _use_in(example: Example, morphemes: list[Morpheme], dictionary: Dictionary) -> Use | None:
    for use in dictionary_uses(example.text, morphemes, dictionary):
        if use.headword == example.headword and example.start in (None, use.start):
            return use
    # Kiwi misreads rare words most, and their few examples are needed.
    lemma, word_class = example.headword
    stem = lemma if word_class == "noun" else lemma[:-1]
    start = example.text.find(stem) if example.start is None else -1
    return use_at(start, start + len(stem), example.headword, morphemes) if start >= 0 else None
