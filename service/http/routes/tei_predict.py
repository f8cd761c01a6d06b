"""TEI's `/predict`, answered by the first classifier among the served tasks."""

from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np
import orjson
from fastapi import APIRouter, Request, Response
from numpy.typing import NDArray

from koelmo.downstream.task import Task
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import RequestError
from koelmo.service.http.routes.pooled import non_empty
from koelmo.service.http.routes.tasks import admit_for_task
from koelmo.service.http.routes.tei_schemas import Prediction, PredictRequest

_BYTES_PER_PREDICTION = 45


class _Classifier(Protocol):
    """What a classifier has beyond `Task`, whose results round the probabilities."""

    def predict_proba(self, texts: list[str], /) -> NDArray[np.float64]: ...

    def logits(self, texts: list[str], /) -> NDArray[np.float64]: ...


@dataclass(frozen=True)
class _RankedLabels:
    """Gives each text's labels as JSON, the likeliest first. A blank text has none."""

    classifier: Task
    raw_scores: bool

    def __call__(self, texts: list[str], /) -> list[bytes]:
        labels = self.classifier.known_labels()
        classifier = cast(_Classifier, self.classifier)
        scores = (classifier.logits if self.raw_scores else classifier.predict_proba)(texts)
        return [
            orjson.dumps(
                [{"label": labels[n], "score": float(row[n])} for n in np.argsort(-row)]
                if text.strip()
                else []
            )
            for text, row in zip(texts, scores, strict=True)
        ]


def predict_routes(backend: Backend) -> APIRouter:
    router = APIRouter(tags=["text-embeddings-inference"])
    classifiers = [task for task in backend.tasks.values() if task.kind == "classifier"]

    @router.post("/predict", response_model=list[Prediction] | list[list[Prediction]])
    async def predict(body: PredictRequest, request: Request) -> Response:
        """Every label of the first classifier with its score, best first."""
        if not classifiers:
            message = "this server has no classifier. Start it with --task NAME=FOLDER."
            raise RequestError("Backend", message)
        classifier = classifiers[0]
        inputs = [body.inputs] if isinstance(body.inputs, str) else body.inputs
        is_batch = isinstance(inputs[0], list)
        sequences = cast(list[list[str]], inputs if is_batch else [inputs])
        texts = non_empty("inputs", [" ".join(filter(None, parts)) for parts in sequences])
        extra = len(texts) * len(classifier.known_labels()) * _BYTES_PER_PREDICTION
        counted, cost = await admit_for_task(
            backend, request, classifier, "inputs", texts, extra, body.kept_part()
        )
        function = _RankedLabels(classifier, body.raw_scores)
        ranked = await backend.run(request, function, counted.texts, cost.sizes)
        written = replies.listed([each] for each in ranked) if is_batch else ranked
        return replies.json_reply(written, cost.reply_bytes)

    return router
