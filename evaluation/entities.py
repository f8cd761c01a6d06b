"""Entities, scored by a tagger with its default settings, as a user would fit it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from koelmo.downstream.tagging.character_steps import CharacterFeatures
from koelmo.downstream.tagging.spans import Example
from koelmo.downstream.tagging.tagged_files import read_examples
from koelmo.downstream.tagging.tagger import Tagger
from koelmo.evaluation.scores import Score, ratio
from koelmo.model.errors import TaskError

_TEST_SHARE = 0.2


class StaticTagger(Tagger):
    """The same tagger, given layer 0 alone, which has no context."""

    def _steps(self, texts: list[str]) -> Iterator[CharacterFeatures]:
        width = self._model.manifest.network.width
        return (replace(steps, vectors=steps.vectors[:, :width]) for steps in super()._steps(texts))


@dataclass(frozen=True)
class Entities:
    name: str
    train: list[Example]
    test: list[Example]

    @classmethod
    def read(cls, name: str, path: Path) -> Self:
        """A fixed shuffle of the one file. Its last fifth is the test set."""
        examples, _ = read_examples(path)
        random.Random(0).shuffle(examples)
        if not (test_count := int(len(examples) * _TEST_SHARE)):
            raise TaskError(f"{path}: has too few sentences to set a fifth aside for testing")
        return cls(name, examples[:-test_count], examples[-test_count:])

    def score(self, system: str, view: str, tagger: Tagger) -> Score:
        """F1 over entities, each of which needs the right label and the right boundaries."""
        tagger.fit([e.text for e in self.train], [e.spans for e in self.train])
        found = tagger.predict([example.text for example in self.test])
        by_sentence = [
            (200 * len({*spans} & {*example.spans}), len(spans) + len(example.spans))
            for spans, example in zip(found, self.test, strict=True)
        ]
        return Score.of(self.name, system, view, np.array(by_sentence), ratio)
