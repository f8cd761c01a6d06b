"""A word's senses: labelled from a few examples, or grouped with none."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from koelmo.downstream.errors import TaskError
from koelmo.downstream.models import ModelSource, embedder_for, in_parts, own_copy
from koelmo.downstream.saved import Folder, SavedTask
from koelmo.downstream.sense_vectors import sense_vector, unit
from koelmo.model import Embedder
from koelmo.model.device import DeviceChoice
from koelmo.model.occurrences import occurrences, word_pattern
from koelmo.model.stage import Floats
from koelmo.model.validation import checked_texts

logger = logging.getLogger(__name__)

_MOST_GROUPS = 6
_SILHOUETTE_SAMPLE = 2000


@dataclass(frozen=True)
class Occurrence:
    row: int  # of its text, among those given
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Sense:
    """`margin` is the best sense's cosine less the next one's. Near 0, it is a guess."""

    start: int
    end: int
    label: str
    margin: float


class SenseLabeller:
    def __init__(
        self, word: str, model: ModelSource = None, *, device: DeviceChoice = "auto"
    ) -> None:
        self.word, self._model, self._device = word, own_copy(model), device
        self._centres: Floats | None = None
        self.labels: list[str] = []

    @property
    def model_id(self) -> str:
        return self._model.manifest.id

    def fit(self, examples: Mapping[str, Iterable[str] | str]) -> Self:
        """`examples` maps each sense's label to sentences that hold the word in that sense."""
        if len(examples) < 2:
            raise TaskError(f"two senses or more are needed, and there is only {list(examples)}")
        centres = []
        for label, given in examples.items():
            if not isinstance(label, str) or not label.strip():
                raise TaskError(f"a sense's label is empty, or is not a string: {label!r}")
            texts = checked_texts([given] if isinstance(given, str) else given)
            if not texts:
                raise TaskError(f"the sense {label!r} has no example")
            found = list(_found(self.word, texts, self._embedder(), anywhere=True))
            if lacking := set(range(len(texts))) - {occurrence.row for occurrence, _ in found}:
                raise TaskError(
                    f"{self.word!r} is not in this example of {label!r}: {texts[min(lacking)]!r}"
                )
            centres.append(np.mean([vector for _, vector in found], axis=0))
        self.labels, self._centres = list(examples), unit(np.array(centres))
        return self

    def predict(self, texts: Iterable[str]) -> list[list[Sense]]:
        """For each text, a sense for each occurrence of the word. It may have none."""
        centres, texts = self._fitted(), checked_texts(texts)
        senses: list[list[Sense]] = [[] for _ in texts]
        for found, vector in _found(self.word, texts, self._embedder()):
            cosines = centres @ vector
            second, best = np.argsort(cosines)[-2:]
            margin = float(cosines[best] - cosines[second])
            senses[found.row].append(Sense(found.start, found.end, self.labels[best], margin))
        return senses

    def save(self, folder: Folder, *, overwrite: bool = False) -> None:
        settings, arrays = {"word": self.word, "labels": self.labels}, {"centres": self._fitted()}
        SavedTask("senses", self._model, settings, arrays).write(folder, overwrite=overwrite)

    @classmethod
    def load(cls, folder: Folder, *, device: DeviceChoice = "auto") -> Self:
        saved = SavedTask.read(folder, "senses")
        loaded = cls(saved.settings["word"], saved.model, device=device)
        loaded.labels, loaded._centres = saved.settings["labels"], saved.arrays["centres"]
        return loaded

    def _embedder(self) -> Embedder:
        return embedder_for(self._model, self._device)

    def _fitted(self) -> Floats:
        if self._centres is None:
            raise TaskError("this labeller is not fitted yet")
        return self._centres


def group_senses(
    word: str,
    texts: Iterable[str],
    groups: int | None = None,
    *,
    model: ModelSource = None,
    device: DeviceChoice = "auto",
) -> list[list[Occurrence]]:
    """The word's occurrences in groups, the largest first, and in each the most typical first.

    Left to itself it makes two to six groups, whichever are best set apart.
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    found = list(_found(word, checked_texts(texts), embedder_for(own_copy(model), device)))
    if not found:
        raise TaskError(f"{word!r} is in none of the texts")
    vectors = np.array([vector for _, vector in found])
    distinct = len(np.unique(vectors.round(3), axis=0))
    if groups is not None and not 1 <= groups <= distinct:
        raise TaskError(f"{groups} groups cannot be made of {distinct} different occurrence(s)")

    counts = [groups] if groups else list(range(2, min(_MOST_GROUPS + 1, distinct))) or [1]
    tried = [KMeans(count, n_init=10, random_state=0).fit(vectors) for count in counts]
    sample = {"metric": "cosine", "sample_size": _SILHOUETTE_SAMPLE, "random_state": 0}
    best = (
        tried[0]
        if len(tried) == 1
        else max(tried, key=lambda k: silhouette_score(vectors, k.labels_, **sample))
    )
    typical_first = np.argsort(-(vectors * best.cluster_centers_[best.labels_]).sum(1))
    members = (
        [found[i][0] for i in typical_first if best.labels_[i] == k] for k in range(best.n_clusters)
    )
    return sorted(members, key=len, reverse=True)


def _found(
    word: str, texts: list[str], embedder: Embedder, *, anywhere: bool = False
) -> Iterator[tuple[Occurrence, Floats]]:
    if not word.strip():
        raise TaskError("the word is empty")
    pattern = word_pattern(word)
    rows = [row for row, text in enumerate(texts) if pattern.search(text)]
    parts = in_parts([texts[row] for row in rows])
    for row, embedding in zip(
        rows, (e for part in parts for e in embedder.embed(part)), strict=True
    ):
        spans = occurrences(word, texts[row], embedding)
        if anywhere and not spans:
            logger.warning("%r is only part of a longer word in %r", word, texts[row])
            spans = occurrences(word, texts[row], embedding, anywhere=True)
        for start, end in spans:
            yield Occurrence(row, start, end, texts[row]), sense_vector(embedding, start, end)
