"""The measures of frozen vectors, for the model and for each baseline."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from koelmo.evaluation import encoders, word_models
from koelmo.evaluation.homonyms import Homonyms
from koelmo.evaluation.probes import Classification, PartsOfSpeech
from koelmo.evaluation.scores import Score
from koelmo.evaluation.similarity import Similarity
from koelmo.model import Embedder
from koelmo.model.config import NetworkConfig
from koelmo.model.folder import ModelFolder

logger = logging.getLogger(__name__)

Test = Homonyms | PartsOfSpeech | Classification | Similarity


@dataclass(frozen=True)
class Baselines:
    corpus: Sequence[Path] = ()
    corpus_lines: int = 50_000
    vectors: Sequence[Path] = ()
    encoders: Sequence[str] = ()


def vector_scores(
    tests: Sequence[Test],
    folder: ModelFolder,
    embedder: Embedder,
    baselines: Baselines | None,
    views: Sequence[str] | None = None,
) -> list[Score]:
    """`views` are those of the model to score, if not all of them."""
    scores = list[Score]()
    for encoder in _encoders(folder, embedder, baselines, views) if tests else ():
        logger.info("Scoring %s", encoder.name)
        found = [score for test in tests for score in test.scores(encoder)]
        if encoder.best_view_only:
            ranked = sorted(found, key=lambda score: (score.measure, -score.value))
            found = [next(same) for _, same in groupby(ranked, lambda score: score.measure)]
        scores += found
    if baselines:
        scores += (s for test in tests for s in test.baselines())
    return scores


def _encoders(
    folder: ModelFolder,
    embedder: Embedder,
    baselines: Baselines | None,
    views: Sequence[str] | None,
) -> Iterator[encoders.Encoder]:
    files = baselines.vectors if baselines else ()
    from_files = [word_models.file_encoder(path, embedder) for path in files]
    yield encoders.koelmo_encoder(folder, embedder, views)
    if baselines is None:
        return
    if isinstance(folder.manifest.network, NetworkConfig):
        yield encoders.bag_of_context(folder, embedder)
    yield from from_files
    if baselines.corpus:
        yield from word_models.trained_encoders(baselines.corpus, baselines.corpus_lines, embedder)
    if baselines.encoders:
        from koelmo.evaluation.hugging_face import hugging_face_encoder

        yield from map(hugging_face_encoder, baselines.encoders)
