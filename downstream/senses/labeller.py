"""Labels one word's senses, from a few example sentences for each."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from typing_extensions import TypedDict

from koelmo.downstream.errors import TaskError
from koelmo.downstream.models import ModelSource, own_copy
from koelmo.downstream.saved import Folder, SavedTask
from koelmo.downstream.senses.vectors import occurrence_vectors
from koelmo.downstream.task import Result, Task
from koelmo.model.arrays import Floats, unit_length
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.text.validation import checked_texts


@dataclass(frozen=True)
class Sense:
    """`margin` is the best sense's cosine less the next one's. Near 0, it is a guess."""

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


class SenseLabeller(Task):
    kind = "senses"

    def __init__(
        self, word: str, model: ModelSource = None, *, device: DeviceChoice = "auto"
    ) -> None:
        self.word, self._model, self._device = word, own_copy(model), device
        self._centres: Floats | None = None
        self.labels: list[str] = []

    @property
    def result_type(self) -> type:
        return LabellerResult

    def results(self, texts: Iterable[str], *, min_confidence: float = 0.0) -> list[Result]:
        """A labeller has no probabilities, so `min_confidence` applies to the margin."""

        def as_result(sense: Sense) -> Result:
            return asdict(sense) | ({} if sense.margin >= min_confidence else {"label": None})

        return [{"senses": list(map(as_result, senses))} for senses in self.predict(texts)]

    def labels_in(self, result: Result) -> set[str]:
        return {sense["label"] for sense in result["senses"]} - {None}

    def known_labels(self) -> list[str]:
        return self.labels

    def result_bytes(self, tokens: int) -> int:
        return 20 + 100 * tokens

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
            found = list(occurrence_vectors(self.word, texts, self._embedder(), anywhere=True))
            if lacking := set(range(len(texts))) - {occurrence.row for occurrence, _ in found}:
                raise TaskError(
                    f"{self.word!r} is not in this example of {label!r}: {texts[min(lacking)]!r}"
                )
            centres.append(np.mean([vector for _, vector in found], axis=0))
        self.labels, self._centres = list(examples), unit_length(np.array(centres))
        return self

    def predict(self, texts: Iterable[str]) -> list[list[Sense]]:
        """For each text, a sense for each occurrence of the word. It may have none."""
        centres, texts = self._fitted(), checked_texts(texts)
        senses: list[list[Sense]] = [[] for _ in texts]
        for found, vector in occurrence_vectors(self.word, texts, self._embedder()):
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

    def _fitted(self) -> Floats:
        if self._centres is None:
            raise TaskError("this labeller is not fitted yet")
        return self._centres
