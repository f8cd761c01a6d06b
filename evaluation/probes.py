"""Parts of speech and text classes, by a linear probe on frozen features."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from koelmo.downstream.features.ngrams import tfidf_classifier
from koelmo.evaluation.encoders import Encoder
from koelmo.evaluation.scores import Score, ratio
from koelmo.formats.labelled_texts import read_labelled
from koelmo.formats.tagged import Sentence, conllu_sentences
from koelmo.model.arrays import Floats
from koelmo.model.errors import TaskError
from koelmo.model.text.tokenizer import spans_when_joined

_UNNAMED = "classification"
_TYPO_SHARE = 0.05
_JAMO_COUNTS = (19, 21, 28)


def probe(c: float) -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(C=c, max_iter=1000))


def mean_vectors(encoder: Encoder, texts: Sequence[str]) -> Floats:
    """(texts, views, dim)."""
    return np.array([e.vectors.sum(1) / max(len(e.tokens), 1) for e in encoder(texts)])


def bag_of_words() -> Any:
    return CountVectorizer(token_pattern=r"\w+", binary=True)


def _check_classes(labels: Sequence[str]) -> None:
    if len(set(labels)) < 2:
        raise TaskError("a probe needs two classes or more in its training file")


@dataclass(frozen=True)
class PartsOfSpeech:
    train: list[Sentence]
    test: list[Sentence]

    def __post_init__(self) -> None:
        _check_classes(_joined(self.train, "tags"))
        if not self.test:
            raise TaskError("the test file for parts of speech holds no sentence")

    @classmethod
    def read(cls, train: Path, test: Path) -> Self:
        return cls(*([s.checked(path) for s in conllu_sentences(path)] for path in (train, test)))

    def scores(self, encoder: Encoder) -> Iterator[Score]:
        train, test = (self._word_vectors(encoder, part) for part in (self.train, self.test))
        for index, view in enumerate(encoder.views):
            features = (part[:, index].astype(np.float32) for part in (train, test))
            yield self._score(encoder.name, view, probe(0.1), *features)

    def baselines(self) -> Iterator[Score]:
        words = (_joined(part, "tokens") for part in (self.train, self.test))
        yield self._score("TF-IDF", "", tfidf_classifier(), *words)

    def _score(self, system: str, view: str, model: Any, train: Any, test: Any) -> Score:
        model.fit(train, _joined(self.train, "tags"))
        right = model.predict(test) == _joined(self.test, "tags")
        ends = np.cumsum([len(sentence.tags) for sentence in self.test])
        by_sentence = [(100 * some.sum(), len(some)) for some in np.split(right, ends[:-1])]
        return Score.of("parts of speech", system, view, np.array(by_sentence), ratio)

    @staticmethod
    def _word_vectors(encoder: Encoder, sentences: list[Sentence]) -> NDArray[np.float16]:
        embeddings = encoder([" ".join(sentence.tokens) for sentence in sentences])
        vectors = []
        for sentence, embedding in zip(sentences, embeddings, strict=True):
            for start, end in spans_when_joined(sentence.tokens):
                rows = [start < b and a < end for a, b in embedding.offsets]
                vectors.append(
                    (embedding.vectors[:, rows].sum(1) / max(sum(rows), 1)).astype(np.float16)
                )
        return np.array(vectors)


def _joined(sentences: list[Sentence], field: str) -> list[str]:
    return list(chain.from_iterable(getattr(sentence, field) for sentence in sentences))


@dataclass(frozen=True)
class Classification:
    train_texts: list[str]
    train_labels: list[str]
    test_texts: list[str]
    test_labels: list[str]
    name: str = _UNNAMED
    with_noise: bool = True  # also scores the test texts without spaces, and with typos

    def __post_init__(self) -> None:
        _check_classes(self.train_labels)

    @classmethod
    def read(
        cls,
        train: Path,
        test: Path,
        column: str | None = None,
        label: str | None = None,
        max_labels: int | None = None,
        name: str = _UNNAMED,
        with_noise: bool = True,
    ) -> Self:
        (texts, labels), unseen = (read_labelled(path, column, label) for path in (train, test))
        return cls(texts[:max_labels], labels[:max_labels], *unseen, name, with_noise)

    def scores(self, encoder: Encoder) -> Iterator[Score]:
        train = mean_vectors(encoder, self.train_texts)
        tests = {measure: mean_vectors(encoder, texts) for measure, texts in self._tests().items()}
        for index, view in enumerate(encoder.views):
            chosen = {measure: vectors[:, index] for measure, vectors in tests.items()}
            yield from self._scores(encoder.name, view, probe(0.01), train[:, index], chosen)

    def baselines(self) -> Iterator[Score]:
        words = make_pipeline(bag_of_words(), LogisticRegression(max_iter=1000))
        for name, model in (("bag of words", words), ("TF-IDF", tfidf_classifier())):
            yield from self._scores(name, "", model, self.train_texts, self._tests())

    def _tests(self) -> dict[str, list[str]]:
        if not self.with_noise:
            return {self.name: self.test_texts}
        rng, prefix = random.Random(0), "" if self.name == _UNNAMED else f"{self.name}, "
        return {
            self.name: self.test_texts,
            f"{prefix}no spaces": ["".join(text.split()) for text in self.test_texts],
            f"{prefix}typos": [
                "".join(_mistyped(c, rng) for c in text) for text in self.test_texts
            ],
        }

    def _scores(
        self, system: str, view: str, model: Any, train: Any, tests: dict[str, Any]
    ) -> Iterator[Score]:
        model.fit(train, self.train_labels)
        for measure, test in tests.items():
            yield Score.of(measure, system, view, model.predict(test) == self.test_labels)


def _mistyped(character: str, rng: random.Random) -> str:
    if not "가" <= character <= "힣" or rng.random() >= _TYPO_SHARE:
        return character
    jamo, wrong = list(np.unravel_index(ord(character) - ord("가"), _JAMO_COUNTS)), rng.randrange(3)
    jamo[wrong] = (jamo[wrong] + rng.randrange(1, _JAMO_COUNTS[wrong])) % _JAMO_COUNTS[wrong]
    return chr(ord("가") + int(np.ravel_multi_index(jamo, _JAMO_COUNTS)))
