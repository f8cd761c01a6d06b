"""Labelled spans in a text, such as entities or parts of speech, from tagged examples."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import torch
from typing_extensions import TypedDict

from koelmo.downstream.errors import TaskError
from koelmo.downstream.models import ModelSource, in_chunks, own_copy
from koelmo.downstream.saved import Folder, SavedTask
from koelmo.downstream.tagging.examples import read_examples
from koelmo.downstream.tagging.features import CharacterFeatures, character_features
from koelmo.downstream.tagging.network import TagNetwork, fitted_network
from koelmo.downstream.tagging.scheme import TagScheme
from koelmo.downstream.tagging.spans import Example, Span, trimmed
from koelmo.downstream.task import Result, Task
from koelmo.model.arrays import Floats
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.text.validation import checked_texts

logger = logging.getLogger(__name__)

_HELD_OUT_EVERY = 10

Spans = Iterable[Sequence[Sequence[int | str]]]


class SpanResult(TypedDict):
    start: int
    end: int
    label: str
    text: str


class TaggerResult(TypedDict):
    spans: list[SpanResult]


class Tagger(Task):
    """Examples are a `.conllu` file, a BIO file, or texts with their (start, end, label) spans."""

    kind = "tagger"

    def __init__(
        self, model: ModelSource = None, *, epochs: int = 12, device: DeviceChoice = "auto"
    ) -> None:
        self._model, self._epochs, self._device = own_copy(model), epochs, device
        self._network: TagNetwork | None = None
        self._every_word = False
        self._column = "upos"
        self.labels: list[str] = []

    @property
    def result_type(self) -> type:
        return TaggerResult

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        return [{"spans": [span._asdict() for span in spans]} for spans in self.predict(texts)]

    def labels_in(self, result: Result) -> set[str]:
        return {span["label"] for span in result["spans"]}

    def known_labels(self) -> list[str]:
        return self.labels

    def result_bytes(self, tokens: int) -> int:
        return 20 + 100 * tokens

    def fit(
        self,
        source: Folder | Iterable[str],
        spans: Spans | None = None,
        *,
        column: str = "upos",
        encoding: str | None = None,
    ) -> Self:
        """`column` is the one to learn of a CoNLL-U file: "upos", "xpos" or "deprel"."""
        self._fit(*_examples(source, spans, column, encoding), column)
        return self

    def fit_and_score(
        self,
        path: Folder,
        dev: Folder | None = None,
        *,
        column: str = "upos",
        encoding: str | None = None,
    ) -> dict[str, float]:
        """Scores on `dev`. Without one, a first fit leaves a tenth out to score on."""
        examples, every_word = _examples(path, None, column, encoding)
        if dev is not None:
            unseen = _examples(dev, None, column, encoding)
            self._fit(examples, every_word, column)
            return self._score(*unseen)
        held_out, scores = examples[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY], {}
        texts = {example.text for example in held_out}
        if held_out and any(e.spans for e in examples if e.text not in texts):
            self._fit([e for e in examples if e.text not in texts], every_word, column)
            scores = self._score(held_out, every_word)
        self._fit(examples, every_word, column)
        return scores

    def predict(self, texts: Iterable[str]) -> list[list[Span]]:
        texts, scheme = checked_texts(texts), self._scheme()
        return [
            scheme.spans(text, steps.offsets, probabilities)
            for text, (steps, probabilities) in zip(texts, self._read(texts), strict=True)
        ]

    def score(
        self,
        source: Folder | Iterable[str],
        spans: Spans | None = None,
        *,
        encoding: str | None = None,
    ) -> dict[str, float]:
        """Accuracy on a CoNLL-U file's own words; otherwise precision, recall and F1 of spans."""
        return self._score(*_examples(source, spans, self._column, encoding))

    def save(self, folder: Folder, *, overwrite: bool = False) -> None:
        arrays = {name: value.numpy() for name, value in self._fitted().state_dict().items()}
        settings = {"labels": self.labels, "every_word": self._every_word, "column": self._column}
        SavedTask("tagger", self._model, settings, arrays).write(folder, overwrite=overwrite)

    @classmethod
    def load(cls, folder: Folder, *, device: DeviceChoice = "auto") -> Self:
        saved = SavedTask.read(folder, "tagger")
        loaded, settings = cls(saved.model, device=device), saved.settings
        loaded.labels, loaded._column = settings["labels"], settings["column"]
        loaded._every_word = settings["every_word"]
        loaded._network = TagNetwork(
            saved.arrays["read.weight"].shape[1], loaded._scheme().count
        ).eval()
        loaded._network.load_state_dict({k: torch.tensor(v) for k, v in saved.arrays.items()})
        return loaded

    def _fit(self, examples: list[Example], every_word: bool, column: str) -> None:
        examples = [example for example in examples if example.text.strip()]
        labels = sorted({span.label for example in examples for span in example.spans})
        if len(labels) < 1 + every_word:
            raise TaskError(f"there is nothing to learn: the only tag is {(labels or ['O'])[0]}")
        self.labels, self._every_word, self._column = labels, every_word, column
        steps, scheme = list(self._steps([example.text for example in examples])), self._scheme()
        tags = [scheme.tags(s.offsets, e.spans) for s, e in zip(steps, examples, strict=True)]
        self._network = fitted_network(steps, tags, scheme.count, self._epochs)

    def _score(self, examples: list[Example], every_word: bool) -> dict[str, float]:
        self._fitted()
        texts = [example.text for example in examples]
        wanted = {(row, span) for row, example in enumerate(examples) for span in example.spans}
        if unseen := sorted({span.label for _, span in wanted} - set(self.labels)):
            logger.warning("Tags unseen in fitting count as errors: %s", ", ".join(unseen))
        if every_word:
            scheme = self._scheme()
            right = sum(
                scheme.label_of(steps.offsets, probabilities, span.start, span.end) == span.label
                for example, (steps, probabilities) in zip(examples, self._read(texts), strict=True)
                for span in example.spans
            )
            return {"accuracy": right / max(len(wanted), 1)}
        found = {(row, span) for row, some in enumerate(self.predict(texts)) for span in some}
        right = len(found & wanted)
        return {
            "precision": right / max(len(found), 1),
            "recall": right / max(len(wanted), 1),
            "f1": 2 * right / max(len(found) + len(wanted), 1),
        }

    def _scheme(self) -> TagScheme:
        return TagScheme(self.labels, every_word=self._every_word)

    def _fitted(self) -> TagNetwork:
        if self._network is None:
            raise TaskError("this tagger is not fitted yet")
        return self._network

    def _steps(self, texts: list[str]) -> Iterator[CharacterFeatures]:
        embedder = self._embedder()
        return map(
            character_features,
            chain.from_iterable(embedder.embed(p, layer="all") for p in in_chunks(texts)),
        )

    def _read(self, texts: list[str]) -> Iterator[tuple[CharacterFeatures, Floats]]:
        network = self._fitted()
        for steps in self._steps(texts):
            with torch.no_grad():
                log_probabilities = network([steps]).log_softmax(1).numpy()
            yield steps, log_probabilities


def _examples(
    source: Folder | Iterable[str], spans: Spans | None, column: str, encoding: str | None
) -> tuple[list[Example], bool]:
    if spans is None:
        return read_examples(Path(source), encoding, column)  # type: ignore[arg-type]
    texts, spans = checked_texts(source), list(spans)  # type: ignore[arg-type]
    if len(texts) != len(spans):
        raise TaskError(f"there are {len(texts)} texts and {len(spans)} lists of spans")
    return [
        Example(text, trimmed(text, some)) for text, some in zip(texts, spans, strict=True)
    ], False
