"""The homonym score, and word identity. `docs/quality.md` defines both."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from koelmo.evaluation.encoders import Encoder
from koelmo.evaluation.scores import Score
from koelmo.formats.sense_uses import read_sense_uses
from koelmo.model.arrays import Floats, unit_length
from koelmo.model.embedding import span_vectors
from koelmo.model.errors import TaskError

_TIE = 1e-6


@dataclass(frozen=True)
class Homonyms:
    texts: list[str]
    spans: list[tuple[int, int]]
    words: list[list[list[int]]]  # each word's senses, and each sense's rows

    @classmethod
    def read(cls, path: Path) -> "Homonyms":
        uses = read_sense_uses(path, "--homonyms")
        words: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for row, use in enumerate(uses):
            words[use.word][use.sense].append(row)
        usable = [
            list(s.values()) for s in words.values() if len(s) > 1 and max(map(len, s.values())) > 1
        ]
        if not usable:
            raise TaskError(f"{path}: no word has two senses, with two rows for one of them")
        return cls([use.text for use in uses], [(use.start, use.end) for use in uses], usable)

    def vectors(self, encoder: Encoder) -> tuple[Floats, Floats]:
        """Each row's vector (rows, views, dim), and its median cosine with its other tokens."""
        vectors, neighbours = [], []
        for embedding, (start, end) in zip(encoder(self.texts), self.spans, strict=True):
            others = [not (a < end and start < b) for a, b in embedding.offsets]
            vectors.append(span_vectors(embedding, [(start, end)])[:, 0])
            cosines = np.einsum(
                "vtd,vd->vt", unit_length(embedding.vectors[:, others]), unit_length(vectors[-1])
            )
            neighbours.append(np.median(cosines, axis=1) if any(others) else -np.ones(len(cosines)))
        stacked = np.array(vectors)
        return stacked - stacked.mean(0) * encoder.best_view_only, np.array(neighbours)

    def scores(self, encoder: Encoder) -> Iterator[Score]:
        vectors, neighbours = self.vectors(encoder)
        for index, view in enumerate(encoder.views):
            yield Score.of("homonyms", encoder.name, view, self.by_word(vectors[:, index]))
            if not encoder.best_view_only:  # its vectors are centred, and its neighbours are not
                kept = self.identity(vectors[:, index], neighbours[:, index])
                yield Score.of("word identity", encoder.name, view, kept)

    def baselines(self) -> list[Score]:
        return []

    def by_word(self, vectors: Floats) -> NDArray[np.float64]:
        vectors, scores = unit_length(vectors.astype(np.float64)), []
        for senses in self.words:
            by_sense = []
            for rows in (rows for rows in senses if len(rows) > 1):
                others = [row for other in senses if other is not rows for row in other]
                same, different = vectors[rows] @ vectors[rows].T, vectors[rows] @ vectors[others].T
                lead = (
                    same[~np.eye(len(rows), dtype=bool)].reshape(len(rows), -1, 1)
                    - different[:, None]
                )
                by_sense.append(((lead > _TIE) + (np.abs(lead) <= _TIE) / 2).mean())
            scores.append(np.mean(by_sense))
        return np.array(scores)

    def identity(self, vectors: Floats, neighbours: Floats) -> NDArray[np.bool_]:
        vectors, kept = unit_length(vectors), []
        for rows in (rows for senses in self.words for rows in senses if len(rows) > 1):
            cosines = vectors[rows] @ vectors[rows].T
            kept.append((cosines.sum(1) - cosines.diagonal()) / (len(rows) - 1) > neighbours[rows])
        return np.concatenate(kept)
