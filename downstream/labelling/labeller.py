"""Labels one word's senses, from a few example sentences per sense."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Self

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from koelmo.downstream.features.windows import windows_of
from koelmo.downstream.labelling.centroids import SenseExamples, nearest_centre
from koelmo.downstream.labelling.occurrences import occurrence_vectors
from koelmo.downstream.reports.duplicates import note_of_fitted, warn_of_conflicts
from koelmo.downstream.reports.report import Comparison, Report, Tally, class_measures
from koelmo.downstream.saved import Contents, DistinctList, FittedTask, SavedTask
from koelmo.downstream.task import Result
from koelmo.formats.labelled_texts import LabelledRow
from koelmo.model.arrays import Floats
from koelmo.model.errors import TaskError
from koelmo.model.public import public
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, own_copy
from koelmo.model.text.validation import checked_texts


@public("koelmo.downstream")
@dataclass(frozen=True)
class Sense:
    """`margin` is the best sense's cosine minus the next one's. Near 0, the label is a guess."""

    start: int
    end: int
    label: str
    margin: float


class SenseResult(TypedDict):
    start: int
    end: int
    label: str | None
    margin: float


class LabellerResult(TypedDict):
    senses: list[SenseResult]


class _Settings(BaseModel):
    word: str = Field(pattern=r"\S")
    labels: DistinctList[str] = Field(min_length=2)


@public("koelmo.downstream")
class SenseLabeller(FittedTask):
    """A nearest-centroid classifier over the vectors of one word's occurrences."""

    kind = "senses"
    result_type = LabellerResult
    _FITTED = ("_centres",)

    def __init__(
        self, word: str, model: ModelSource = None, *, device: DeviceChoice = "auto"
    ) -> None:
        self.word, self._model, self._device = word, own_copy(model), device
        self._centres: Floats | None = None
        self.labels: list[str] = []

    def fit(self, examples: Mapping[str, Iterable[str] | str]) -> Self:
        """`examples` maps each sense's label to sentences that hold the word in that sense."""
        texts, labels = list[str](), list[str]()
        for label, given in examples.items():
            if not isinstance(label, str) or not label.strip():
                raise TaskError(f"a sense's label is empty, or is not a string: {label!r}")
            if not (sentences := checked_texts([given] if isinstance(given, str) else given)):
                raise TaskError(f"the sense {label!r} has no example")
            texts += sentences
            labels += [label] * len(sentences)
        rows = list(map(LabelledRow, range(1, len(texts) + 1), texts, zip(labels, strict=True)))
        return self.fit_with(self.examples_in(rows))

    def predict(self, texts: Iterable[str]) -> list[list[Sense]]:
        """For each text, a sense per occurrence of the word. A text may have none."""
        centres, texts = self._fitted(), checked_texts(texts)
        senses: list[list[Sense]] = [[] for _ in texts]
        windows = windows_of(texts)
        parts = [window.text for window in windows]
        for found, vector in occurrence_vectors(self.word, parts, self._embedder()):
            window = windows[found.row]
            start, end = window.offset + found.start, window.offset + found.end
            if start in window.core:
                best, margin = nearest_centre(centres, vector)
                senses[window.row].append(Sense(start, end, self.labels[best], margin))
        return senses

    def _contents(self) -> Contents:
        arrays = {"centres": self._fitted()}
        return Contents(_Settings(word=self.word, labels=self.labels), arrays)

    def _take(self, saved: SavedTask) -> None:
        settings = saved.settings(_Settings)
        self.word, self.labels = settings.word, settings.labels
        self._centres = saved.array(
            "centres", (len(self.labels), saved.model.manifest.network.width)
        )

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        """A labeller has no probabilities, so `min_confidence` applies to the margin."""

        def as_result(sense: Sense) -> Result:
            return asdict(sense) | ({} if sense.margin >= min_confidence else {"label": None})

        return [{"senses": list(map(as_result, senses))} for senses in self.predict(texts)]

    def labels_in(self, result: Result) -> set[str]:
        return {sense["label"] for sense in result["senses"]} - {None}

    def result_bytes(self, tokens: int) -> int:
        return 20 + (100 + max((len(label.encode()) for label in self.labels), default=0)) * tokens

    def examples_in(self, rows: Sequence[LabelledRow]) -> SenseExamples:
        """Internal. The command line fits and cross-validates on these, to embed only once."""
        return SenseExamples(self.word, rows, self._embedder())

    def fit_with(self, examples: SenseExamples) -> Self:
        """Internal."""
        warn_of_conflicts(examples.conflicts())
        self.labels, self._centres = examples.labels, examples.centres()
        self.fitted_on = examples.digests
        return self

    def scored_report(self, rows: Sequence[LabelledRow]) -> Report:
        """Internal. A sentence in which the word is not found counts as one missed occurrence."""
        comparisons = []
        for row, senses in zip(rows, self.predict([row.text for row in rows]), strict=True):
            given = partial(Comparison, row.line, row.text, row.labels)
            comparisons += [
                given((s.label,), s.margin, (s.start, s.end), (s.start, s.end)) for s in senses
            ] or [given((), 0.0)]
        tally = Tally(comparisons)
        method = f"The saved labeller was scored on {tally.count:,} occurrences."
        method += note_of_fitted(self.fitted_on, [row.text for row in rows])
        return Report(method, tally, {"koelmo": class_measures(tally)}, confidence_name="Margin")

    def _fitted(self) -> Floats:
        if self._centres is None:
            raise TaskError("this labeller is not fitted yet")
        return self._centres
