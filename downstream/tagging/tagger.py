"""Labelled spans in a text, such as entities or parts of speech, learnt from tagged examples."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from koelmo.downstream.features.windows import windows_of
from koelmo.downstream.reports.duplicates import digests, warn_of_conflicts
from koelmo.downstream.reports.report import Tally, warn_of_unseen
from koelmo.downstream.saved import Contents, DistinctList, FittedTask, Folder, SavedTask
from koelmo.downstream.tagging.character_steps import (
    CharacterFeatures,
    character_features,
    feature_count,
)
from koelmo.downstream.tagging.comparing import compare_entities, compare_words, measures
from koelmo.downstream.tagging.conflicts import conflicts_in
from koelmo.downstream.tagging.head import TagHead, idle_convolutions, weight_shapes
from koelmo.downstream.tagging.scheme import TagScheme
from koelmo.downstream.tagging.spans import Example, Span, trimmed
from koelmo.downstream.tagging.tagged_files import read_examples
from koelmo.downstream.task import Result
from koelmo.formats.rows import TokenUnit
from koelmo.model.arrays import Floats
from koelmo.model.errors import TaskError
from koelmo.model.extras import needs_extra
from koelmo.model.public import public
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, in_chunks, own_copy
from koelmo.model.text.validation import checked_texts

Spans = Iterable[Sequence[Sequence[int | str]]]

_EPOCHS = 12


class SpanResult(TypedDict):
    start: int
    end: int
    label: str
    text: str
    confidence: float


class TaggerResult(TypedDict):
    spans: list[SpanResult]


class _Settings(BaseModel):
    labels: DistinctList[str] = Field(min_length=1)
    every_word: bool
    column: str


@public("koelmo.downstream")
class Tagger(FittedTask):
    """Its examples are a tagged file, or texts with their (start, end, label) spans.

    Fitting needs torch, and predicting does not.
    """

    kind = "tagger"
    result_type = TaggerResult
    _epochs = _EPOCHS
    _FITTED = ("_head",)

    def __init__(
        self, model: ModelSource = None, *, epochs: int = _EPOCHS, device: DeviceChoice = "auto"
    ) -> None:
        self._model, self._epochs, self._device = own_copy(model), epochs, device
        self._head: TagHead | None = None
        self._every_word = False
        self._column = "upos"
        self.labels: list[str] = []

    @property
    def column(self) -> str:
        """The column of the tagged file that it was fitted on."""
        return self._column

    def fit(
        self,
        source: Folder | Iterable[str],
        spans: Spans | None = None,
        *,
        column: str = "upos",
        encoding: str | None = None,
        token_column: str | None = None,
        tokens: TokenUnit | None = None,
    ) -> Self:
        """`column` holds the tags to learn. In a CoNLL-U file it is "upos", "xpos" or "deprel"."""
        examples, every_word = _examples(source, spans, encoding, column, token_column, tokens)
        warn_of_conflicts(conflicts_in(examples))
        return self.fit_examples(examples, every_word, column)

    def predict(self, texts: Iterable[str]) -> list[list[Span]]:
        texts, scheme = checked_texts(texts), self._scheme()
        windows = windows_of(texts)
        found: list[list[Span]] = [[] for _ in texts]
        readings = self._read([window.text for window in windows])
        for window, (steps, log_probabilities) in zip(windows, readings, strict=True):
            kept, offsets = found[window.row], steps.offsets + window.offset
            for span in scheme.spans(texts[window.row], offsets, log_probabilities):
                if span.start in window.core and (not kept or kept[-1].end <= span.start):
                    kept.append(span)
        return found

    def score(
        self,
        source: Folder | Iterable[str],
        spans: Spans | None = None,
        *,
        encoding: str | None = None,
        column: str | None = None,
        token_column: str | None = None,
        tokens: TokenUnit | None = None,
    ) -> dict[str, float]:
        """Accuracy on a CoNLL-U file's own words; otherwise precision, recall and F1 of spans."""
        reading = (encoding, column or self._column, token_column, tokens)
        examples, every_word = _examples(source, spans, *reading)
        return measures(self.tally(examples, every_word), every_word)

    def _contents(self) -> Contents:
        weights = self._fitted().weights
        settings = _Settings(labels=self.labels, every_word=self._every_word, column=self._column)
        return Contents(settings, weights, version=2)

    def _take(self, saved: SavedTask) -> None:
        settings = saved.settings(_Settings)
        self.labels, self._column = settings.labels, settings.column
        self._every_word = settings.every_word
        shapes = weight_shapes(feature_count(saved.model.manifest), self._scheme().count)
        if saved.version == 1:
            saved.arrays.update(idle_convolutions())
        self._head = TagHead({name: saved.array(name, shape) for name, shape in shapes.items()})

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        """Spans that are less confident than `min_confidence` are left out."""

        def kept(spans: list[Span]) -> list[Result]:
            shown = (s._asdict() | {"confidence": round(s.confidence or 0.0, 4)} for s in spans)
            return [span for span in shown if span["confidence"] >= min_confidence]

        return [{"spans": kept(spans)} for spans in self.predict(texts)]

    def labels_in(self, result: Result) -> set[str]:
        return {span["label"] for span in result["spans"]}

    def result_bytes(self, tokens: int) -> int:
        return 20 + (120 + max((len(label.encode()) for label in self.labels), default=0)) * tokens

    def fit_examples(self, examples: Sequence[Example], every_word: bool, column: str) -> Self:
        """Internal. Fits on examples that have been read."""
        with needs_extra("Fitting a tagger"):
            from koelmo.downstream.tagging.network import fitted_network
        examples = [example for example in examples if example.text.strip()]
        labels = sorted({span.label for example in examples for span in example.spans})
        if len(labels) < 1 + every_word:
            raise TaskError(f"there is nothing to learn: the only tag is {(labels or ['O'])[0]}")
        steps = list(self._steps([example.text for example in examples]))
        scheme = TagScheme(labels, every_word=every_word)
        tags = [scheme.tags(s.offsets, e.spans) for s, e in zip(steps, examples, strict=True)]
        self._head = fitted_network(steps, tags, scheme.count, self._epochs).head()
        self.labels, self._every_word, self._column = labels, every_word, column
        self.fitted_on = digests([example.text for example in examples])
        return self

    def refitted(self, examples: Sequence[Example], every_word: bool) -> Self:
        """Internal. A copy with the same settings, fitted on other examples."""
        return copy(self).fit_examples(examples, every_word, self._column)

    def tally(self, examples: Sequence[Example], every_word: bool, *, warn: bool = True) -> Tally:
        """Internal. Compares its tags with the examples'."""
        scheme, compare = self._scheme(), compare_words if every_word else compare_entities
        readings = self._read([example.text for example in examples])
        if warn:
            warn_of_unseen((span.label for e in examples for span in e.spans), self.labels, "Tags")
        return Tally(
            comparison
            for example, (steps, log_probabilities) in zip(examples, readings, strict=True)
            for comparison in compare(example, scheme, steps.offsets, log_probabilities)
        )

    def _scheme(self) -> TagScheme:
        return TagScheme(self.labels, every_word=self._every_word)

    def _fitted(self) -> TagHead:
        if self._head is None:
            raise TaskError("this tagger is not fitted yet")
        return self._head

    def _steps(self, texts: list[str]) -> Iterator[CharacterFeatures]:
        embedder = self._embedder()
        embeddings = (embedder.embed(part, layer="all") for part in in_chunks(texts))
        return map(character_features, chain.from_iterable(embeddings))

    def _read(self, texts: list[str]) -> Iterator[tuple[CharacterFeatures, Floats]]:
        head = self._fitted()
        return ((steps, head.log_probabilities(steps)) for steps in self._steps(texts))


def _examples(
    source: Folder | Iterable[str], spans: Spans | None, *reading: Any
) -> tuple[list[Example], bool]:
    """`reading` is for `read_examples`, if `source` is a file."""
    if spans is None:
        return read_examples(Path(source), *reading)  # type: ignore[arg-type]
    texts, spans = checked_texts(source), list(spans)  # type: ignore[arg-type]
    if len(texts) != len(spans):
        raise TaskError(f"there are {len(texts)} texts and {len(spans)} lists of spans")
    numbered = enumerate(zip(texts, spans, strict=True), 1)
    return [Example(text, trimmed(text, some), line) for line, (text, some) in numbered], False
