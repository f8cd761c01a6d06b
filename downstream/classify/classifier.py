"""A label for each text, from labelled examples."""

import logging
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedGroupKFold
from typing_extensions import TypedDict

from koelmo.downstream.classify.linear import Linear
from koelmo.downstream.errors import TaskError
from koelmo.downstream.models import ModelSource, embedder_for, own_copy
from koelmo.downstream.ngrams import tfidf_classifier
from koelmo.downstream.saved import Folder, SavedTask
from koelmo.downstream.task import Result, Task
from koelmo.downstream.text_vectors import text_vectors
from koelmo.model.arrays import Floats
from koelmo.model.folder import ModelCopy
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.text.validation import checked_texts

logger = logging.getLogger(__name__)

Label = str | int | float | bool
_FEATURES: dict[str, Any] = {"layer": "all", "merge": "concat", "poolings": ["max", "mean"]}


@dataclass(frozen=True)
class Scores:
    accuracy: float
    macro_f1: float


class ClassResult(TypedDict):
    label: Label | None
    probabilities: dict[str, float] | None


class TextClassifier(Task):
    """A linear model over the vectors and, with `ngrams`, over character n-grams too.

    `fine_tune` trains the network first. It needs torch, and pays from a few thousand labels on.
    """

    kind = "classifier"

    def __init__(
        self,
        model: ModelSource = None,
        *,
        ngrams: bool = True,
        fine_tune: bool = False,
        device: DeviceChoice = "auto",
    ) -> None:
        self._start = self._model = own_copy(model)
        self._ngrams, self._fine_tune, self._device = ngrams, fine_tune, device
        self._features = _FEATURES
        self._linear: Linear | None = None
        self.labels: list[Label] = []

    @property
    def result_type(self) -> type:
        return ClassResult

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        texts, names = checked_texts(texts), self.known_labels()
        return [
            {
                "label": self.labels[row.argmax()] if row.max() >= min_confidence else None,
                "probabilities": dict(zip(names, row.round(4).tolist(), strict=True)),
            }
            if text.strip()
            else {"label": None, "probabilities": None}
            for text, row in zip(texts, self.predict_proba(texts), strict=True)
        ]

    def labels_in(self, result: Result) -> set[str]:
        return set() if result["label"] is None else {str(result["label"])}

    def known_labels(self) -> list[str]:
        return list(map(str, self.labels))

    def result_bytes(self, tokens: int) -> int:
        return 40 + sum(2 * len(name.encode()) + 10 for name in self.known_labels())

    def fit(self, texts: Iterable[str], labels: Iterable[Label]) -> Self:
        texts, self.labels, classes = _examples(texts, labels)
        if lone := [self.labels[n] for n in np.flatnonzero(np.bincount(classes) == 1)]:
            logger.warning("Only one example has the label %s", ", ".join(map(repr, lone[:10])))
        self._model = self._tuned(texts, classes)
        self._linear = Linear.fit(
            self._dense(self._model, texts), texts, classes, ngrams=self._ngrams
        )
        return self

    def predict_proba(self, texts: Iterable[str]) -> NDArray[np.float64]:
        """(texts, labels), in the order of `labels`."""
        texts = checked_texts(texts)
        return self._fitted().probabilities(self._dense(self._model, texts), texts)

    def predict(self, texts: Iterable[str]) -> list[Label]:
        return [self.labels[best] for best in self.predict_proba(texts).argmax(1)]

    def cross_validate(
        self, texts: Iterable[str], labels: Iterable[Label], folds: int = 5
    ) -> dict[str, Scores]:
        """Scores for "koelmo" and "tfidf" on the same folds. It does not fit this classifier."""
        texts, _, classes = _examples(texts, labels)
        all_texts = np.array(texts, dtype=object)
        frozen = None if self._fine_tune else self._dense(self._start, texts)
        ours, theirs = np.empty_like(classes), np.empty_like(classes)
        for train, test in _folds(texts, classes, folds):
            seen, unseen = all_texts[train].tolist(), all_texts[test].tolist()
            dense = (
                self._dense(self._tuned(seen, classes[train]), texts) if frozen is None else frozen
            )
            linear = Linear.fit(dense[train], seen, classes[train], ngrams=self._ngrams)
            ours[test] = np.unique(classes[train])[
                linear.probabilities(dense[test], unseen).argmax(1)
            ]
            theirs[test] = tfidf_classifier().fit(seen, classes[train]).predict(unseen)
        return {
            name: Scores(accuracy_score(classes, found), f1_score(classes, found, average="macro"))
            for name, found in (("koelmo", ours), ("tfidf", theirs))
        }

    def save(self, folder: Folder, *, overwrite: bool = False) -> None:
        ngrams, arrays = self._fitted().stored()
        settings = {"labels": self.labels, "features": self._features, "ngrams": ngrams}
        SavedTask("classifier", self._model, settings, arrays).write(folder, overwrite=overwrite)

    @classmethod
    def load(cls, folder: Folder, *, device: DeviceChoice = "auto") -> Self:
        saved = SavedTask.read(folder, "classifier")
        loaded = cls(saved.model, ngrams=bool(saved.settings["ngrams"]), device=device)
        loaded.labels, loaded._features = saved.settings["labels"], saved.settings["features"]
        loaded._linear = Linear.restored(saved.settings["ngrams"], saved.arrays)
        return loaded

    def _fitted(self) -> Linear:
        if self._linear is None:
            raise TaskError("this classifier is not fitted yet")
        return self._linear

    def _dense(self, model: ModelCopy, texts: list[str]) -> Floats:
        vectors = text_vectors(
            embedder_for(model, self._device, self._threads), texts, **self._features
        )
        count, poolings, layers, dim = vectors.shape
        return vectors.reshape(count, poolings * layers, dim)

    def _tuned(self, texts: list[str], classes: NDArray[np.int64]) -> ModelCopy:
        if not self._fine_tune:
            return self._start
        from koelmo.downstream.classify.fine_tuning import fine_tuned

        return fine_tuned(self._start, texts, classes.tolist(), self._device)


def _examples(
    texts: Iterable[str], labels: Iterable[Label]
) -> tuple[list[str], list[Label], NDArray[np.int64]]:
    """The texts, the distinct labels, and each text's label by its place among those."""
    texts = checked_texts(texts)
    given = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if len(given) != len(texts):
        raise TaskError(f"there are {len(texts)} texts and {len(given)} labels")
    for index, label in enumerate(given):
        if not isinstance(label, Label) or label != label or not str(label).strip():
            raise TaskError(f"labels[{index}] is empty, or is not a string or a number: {label!r}")
    distinct = sorted(set(given), key=lambda label: (isinstance(label, str), label))
    if len(distinct) < 2:
        found = f"only one class, {distinct[0]!r}" if distinct else "no example"
        raise TaskError(f"a classifier needs two classes or more, and there is {found}")
    if not any(map(str.strip, texts)):
        raise TaskError("every text is blank")
    place = {label: number for number, label in enumerate(distinct)}
    return texts, distinct, np.array([place[label] for label in given])


def _folds(texts: list[str], classes: NDArray[np.int64], folds: int) -> list[tuple[Any, Any]]:
    """Copies of a text stay in one fold, or each would be scored on what it was fitted to."""
    first_row: dict[str, int] = {}
    groups = [first_row.setdefault(text, row) for row, text in enumerate(texts)]
    folds = min(folds, int(np.sort(np.bincount(classes))[-2]), len(first_row))
    splits = []
    if folds >= 2:
        with warnings.catch_warnings(action="ignore"):  # of a class with fewer texts than folds
            splits = list(
                StratifiedGroupKFold(folds, shuffle=True, random_state=0).split(
                    texts, classes, groups
                )
            )
    if not splits or any(len(set(classes[train])) < 2 for train, _ in splits):
        raise TaskError(
            "cross-validation needs two folds or more, and two classes of two different texts"
        )
    return [(train, test) for train, test in splits if len(test)]
