"""One label or several for each text, learnt from labelled examples."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypedDict

from koelmo.downstream.classify.decisions import decisions
from koelmo.downstream.classify.estimator import TextEstimator, not_fitted_error
from koelmo.downstream.classify.linear import Linear, Probabilities
from koelmo.downstream.classify.targets import Label, Labels, Targets
from koelmo.downstream.classify.task_json import DEFAULT_FEATURES, ClassifierSettings
from koelmo.downstream.features.ngram_table import NgramTable
from koelmo.downstream.features.text_vectors import checked_column
from koelmo.downstream.reports.duplicates import digests, warn_of_conflicts
from koelmo.downstream.saved import Contents, FittedTask, SavedTask
from koelmo.downstream.task import Result
from koelmo.model.arrays import Floats
from koelmo.model.extras import needs_extra
from koelmo.model.public import public
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, in_chunks, own_copy

if TYPE_CHECKING:
    from koelmo.downstream.classify.learner import Learner

logger = logging.getLogger(__name__)

_CHARACTERS_PER_CHUNK = 100_000  # enough to fill the network's batches on many cores
_MULTI_LABEL_VERSION = 2


@public("koelmo.downstream")
@dataclass(frozen=True)
class Scores:
    """With several labels per text, `accuracy` is the share of texts whose labels are all right."""

    accuracy: float
    macro_f1: float


class ClassResult(TypedDict):
    label: Label | None
    probabilities: dict[str, float] | None


class MultiLabelResult(TypedDict):
    labels: list[Label]
    probabilities: dict[str, float] | None


@public("koelmo.downstream")
class TextClassifier(TextEstimator, FittedTask):
    """A linear model over the vectors and, with `ngrams`, over character n-grams too.

    It is a scikit-learn estimator. Fitting needs that library, and predicting does not.
    `fine_tune` trains the network first. That needs torch, and helps from a few thousand labels.
    """

    kind = "classifier"
    # With several labels per text: the probability that each label must reach, in `labels` order.
    thresholds_: Floats | None = None
    # The command line records here how its file separated a text's labels.
    label_separator: str | None = None
    _fitted_on_matrix = False
    _features = DEFAULT_FEATURES
    _FITTED = ("_linear", "_features")

    def __init__(
        self,
        model: ModelSource = None,
        *,
        ngrams: bool = True,
        fine_tune: bool = False,
        device: DeviceChoice = "auto",
    ) -> None:
        self._linear: Linear | None = None
        self.model, self.ngrams, self.fine_tune, self.device = model, ngrams, fine_tune, device
        self.labels: list[Label] = []

    @property
    def model(self) -> ModelSource:
        return self._source

    @model.setter
    def model(self, source: ModelSource) -> None:
        """The next fit starts from it. Until then, a fitted classifier keeps the model it had."""
        self._source, self._start = source, own_copy(source)
        if self._linear is None:
            self._model = self._start

    @property
    def device(self) -> DeviceChoice:
        return self._device

    @device.setter
    def device(self, device: DeviceChoice) -> None:
        self._device, self._running = device, None

    @property
    def classes_(self) -> NDArray[Any]:
        """`labels` as an array, as scikit-learn expects."""
        if self._linear is None:
            raise AttributeError("this classifier has no classes_ until it is fitted")
        is_mixed = len({isinstance(label, str) for label in self.labels}) > 1
        return np.array(self.labels, object if is_mixed else None)

    def fit(
        self, texts: Iterable[str], labels: Labels, sample_weight: ArrayLike | None = None
    ) -> Self:
        """`labels` holds a label per text, a list of labels per text, or a matrix of 0 and 1."""
        return self.fit_with(self.learner(texts, labels, sample_weight=sample_weight))

    def predict_proba(self, texts: Iterable[str]) -> Probabilities:
        """(texts, labels), in the order of `labels`."""
        return self._scores(texts, self._fitted().probabilities)

    def logits(self, texts: Iterable[str]) -> NDArray[np.float64]:
        """Internal. What `predict_proba` takes the softmax or the sigmoids of."""
        return self._scores(texts, self._fitted().logits)

    def _scores(self, texts: Iterable[str], of: Callable[..., Probabilities]) -> Probabilities:
        parts = [
            of(self._features.of(list(part), self._embedder()), part)
            for part in in_chunks(checked_column(texts), _CHARACTERS_PER_CHUNK)
        ]
        return np.concatenate([np.empty((0, len(self.labels))), *parts])

    def predict(self, texts: Iterable[str]) -> Any:
        """In the form that `fit` was given: a list of labels, a list of lists, or a matrix."""
        chosen = decisions(self.predict_proba(texts), self.thresholds_)
        if self._fitted_on_matrix:
            return chosen.astype(np.int64)
        found = [[self.labels[place] for place in np.flatnonzero(row)] for row in chosen]
        return [label for [label] in found] if self.thresholds_ is None else found

    def score(
        self, texts: Iterable[str], labels: Labels, sample_weight: ArrayLike | None = None
    ) -> float:
        """Accuracy: the share of texts whose labels are all right."""
        chosen = decisions(self.predict_proba(texts), self.thresholds_)
        expected = Targets.of(labels, len(chosen), self.labels)
        right = [
            {self.labels[n] for n in np.flatnonzero(ours)}
            == {expected.labels[n] for n in np.flatnonzero(theirs)}
            for ours, theirs in zip(chosen, expected.indicators, strict=True)
        ]
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return float(np.average(right, weights=weights))

    def cross_validate(
        self, texts: Iterable[str], labels: Labels, folds: int = 5
    ) -> dict[str, Scores]:
        """Scores for "koelmo" and "tfidf" on the same folds. It does not fit this classifier."""
        learner = self.learner(texts, labels)
        tallies = learner.tallies(learner.splits(folds))
        return {system: Scores(tally.accuracy, tally.macro_f1) for system, tally in tallies.items()}

    def _contents(self) -> Contents:
        linear = self._fitted()
        settings = ClassifierSettings(
            labels=self.labels,
            features=self._features,
            ngrams=linear.ngrams.ngrams if linear.ngrams else None,
            fitted_on_matrix=self._fitted_on_matrix,
            label_separator=self.label_separator,
        )
        arrays, version = {"weights": linear.weights, "biases": linear.biases}, 1
        if linear.ngrams:
            arrays["idf"] = linear.ngrams.idf
        if self.thresholds_ is not None:
            arrays["thresholds"], version = self.thresholds_, _MULTI_LABEL_VERSION
        return Contents(settings, arrays, version)

    def _take(self, saved: SavedTask) -> None:
        settings = saved.settings(ClassifierSettings)
        ngrams, count = settings.ngrams or [], len(settings.labels)
        self._source = self._start = self._model
        self.ngrams, self.fine_tune = bool(ngrams), False
        self.labels, self._features = settings.labels, settings.features
        self._fitted_on_matrix = settings.fitted_on_matrix
        self.label_separator = settings.label_separator
        if "thresholds" in saved.arrays:
            self.thresholds_ = saved.array("thresholds", (count,))
        size = settings.features.size(saved.model.manifest) + len(ngrams)
        self._linear = Linear(
            saved.array("weights", (count, size)),
            saved.array("biases", (count,)),
            NgramTable(ngrams, saved.array("idf", (len(ngrams),))) if ngrams else None,
            multi_label=self.thresholds_ is not None,
        )

    @property
    def result_type(self) -> type:
        return ClassResult if self.thresholds_ is None else MultiLabelResult

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        texts, names = checked_column(texts), self.known_labels()
        probabilities = self.predict_proba(texts)
        shown = probabilities.round(4)  # so that a result agrees with the numbers that it shows
        chosen = decisions(probabilities, self.thresholds_) & (shown >= min_confidence)
        results = []
        for text, row, flags in zip(texts, shown.tolist(), chosen.tolist(), strict=True):
            filled = bool(text.strip())
            found = list(compress(self.labels, flags)) if filled else []
            result: Result = (
                {"label": next(iter(found), None)}
                if self.thresholds_ is None
                else {"labels": found}
            )
            result["probabilities"] = dict(zip(names, row, strict=True)) if filled else None
            results.append(result)
        return results

    def labels_in(self, result: Result) -> set[str]:
        found = [result["label"]] if self.thresholds_ is None else result["labels"]
        return {str(label) for label in found if label is not None}

    def result_bytes(self, tokens: int) -> int:
        return 40 + sum(2 * len(name.encode()) + 16 for name in self.known_labels())

    def learner(
        self,
        texts: Iterable[str],
        labels: Labels,
        lines: Sequence[int] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "Learner":
        """Internal. The command line fits and cross-validates with one, to embed only once."""
        with needs_extra("Fitting a classifier"):
            from koelmo.downstream.classify.learner import Learner
        texts = checked_column(texts)
        return Learner(
            texts,
            Targets.of(labels, len(texts)).weighted(sample_weight),
            range(1, len(texts) + 1) if lines is None else lines,
            self._start,
            self._features,
            self.ngrams,
            self.fine_tune,
            self._device,
            self._threads,
            self._precision,
        )

    def fit_with(self, learner: "Learner") -> Self:
        """Internal. Fits on a learner's examples."""
        targets = learner.targets
        if lone := [targets.labels[n] for n in np.flatnonzero(targets.indicators.sum(0) == 1)]:
            logger.warning("Only one example has the label %s", ", ".join(map(repr, lone[:10])))
        warn_of_conflicts(learner.conflicts())
        thresholds = learner.thresholds() if targets.multi_label else None
        self._model, self._linear = learner.fit()
        self.labels, self.thresholds_ = targets.labels, thresholds
        self.fitted_on = digests(learner.texts)
        self._fitted_on_matrix, self.label_separator = targets.given_as_matrix, None
        return self

    def _fitted(self) -> Linear:
        if self._linear is None:
            raise not_fitted_error("this classifier is not fitted yet")
        return self._linear

    def __sklearn_is_fitted__(self) -> bool:
        return self._linear is not None
