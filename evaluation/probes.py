"""Parts of speech and text classes, by a linear probe on frozen features."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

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
from koelmo.model.embedding import span_vectors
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


class PartsOfSpeech:
    def __init__(self, train: Path, test: Path) -> None:
        self.train, self.test = ([s.checked(p) for s in conllu_sentences(p)] for p in (train, test))
        _check_classes(_tags(self.train))
        if not self.test:
            raise TaskError("the test file for parts of speech holds no sentence")

    def scores(self, encoder: Encoder) -> Iterator[Score]:
        train, test = (self._word_vectors(encoder, part) for part in (self.train, self.test))
        for index, view in enumerate(encoder.views):
            features = (part[index].astype(np.float32) for part in (train, test))
            yield self._score(encoder.name, view, probe(0.1), *features)

    def baselines(self) -> Iterator[Score]:
        words = ([word for s in part for word in s.tokens] for part in (self.train, self.test))
        yield self._score("TF-IDF", "", tfidf_classifier(), *words)

    def _score(self, system: str, view: str, model: Any, train: Any, test: Any) -> Score:
        model.fit(train, _tags(self.train))
        right = model.predict(test) == _tags(self.test)
        ends = np.cumsum([len(sentence.tags) for sentence in self.test])
        by_sentence = [(100 * some.sum(), len(some)) for some in np.split(right, ends[:-1])]
        return Score.of("parts of speech", system, view, np.array(by_sentence), ratio)

    @staticmethod
    def _word_vectors(encoder: Encoder, sentences: list[Sentence]) -> NDArray[np.float16]:
        """(views, words, dim)."""
        embeddings = encoder([" ".join(sentence.tokens) for sentence in sentences])
        by_sentence = [
            span_vectors(embedding, spans_when_joined(sentence.tokens)).astype(np.float16)
            for sentence, embedding in zip(sentences, embeddings, strict=True)
        ]
        return np.concatenate(by_sentence, 1)


def _tags(sentences: list[Sentence]) -> list[str]:
    return [tag for sentence in sentences for tag in sentence.tags]


class Classification:
    def __init__(
        self,
        train: Path,
        test: Path,
        column: str | None = None,
        label: str | None = None,
        max_labels: int | None = None,
        name: str = _UNNAMED,
        with_noise: bool = True,
    ) -> None:
        """`with_noise` also scores the test texts without spaces, and with typos."""
        texts, labels = read_labelled(train, column, label)
        self.name, self.texts, self.labels = name, texts[:max_labels], labels[:max_labels]
        self.test_texts, self.test_labels = read_labelled(test, column, label)
        _check_classes(self.labels)
        self._tests = {name: self.test_texts}  # by measure
        if with_noise:
            rng, prefix = random.Random(0), "" if name == _UNNAMED else f"{name}, "
            self._tests[f"{prefix}no spaces"] = ["".join(t.split()) for t in self.test_texts]
            typed = ["".join(_mistyped(c, rng) for c in text) for text in self.test_texts]
            self._tests[f"{prefix}typos"] = typed

    def scores(self, encoder: Encoder) -> Iterator[Score]:
        train = mean_vectors(encoder, self.texts)
        tests = {measure: mean_vectors(encoder, texts) for measure, texts in self._tests.items()}
        for index, view in enumerate(encoder.views):
            chosen = {measure: vectors[:, index] for measure, vectors in tests.items()}
            yield from self._scores(encoder.name, view, probe(0.01), train[:, index], chosen)

    def baselines(self) -> Iterator[Score]:
        words = make_pipeline(bag_of_words(), LogisticRegression(max_iter=1000))
        for name, model in (("bag of words", words), ("TF-IDF", tfidf_classifier())):
            yield from self._scores(name, "", model, self.texts, self._tests)

    def _scores(
        self, system: str, view: str, model: Any, train: Any, tests: dict[str, Any]
    ) -> Iterator[Score]:
        model.fit(train, self.labels)
        for measure, test in tests.items():
            yield Score.of(measure, system, view, model.predict(test) == self.test_labels)


def _mistyped(character: str, rng: random.Random) -> str:
    if not "가" <= character <= "힣" or rng.random() >= _TYPO_SHARE:
        return character
    jamo, wrong = list(np.unravel_index(ord(character) - ord("가"), _JAMO_COUNTS)), rng.randrange(3)
    jamo[wrong] = (jamo[wrong] + rng.randrange(1, _JAMO_COUNTS[wrong])) % _JAMO_COUNTS[wrong]
    return chr(ord("가") + int(np.ravel_multi_index(jamo, _JAMO_COUNTS)))
