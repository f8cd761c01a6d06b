"""Vectors for only the characters that a caller names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from koelmo.model import Embedding
from koelmo.model.options import Options
from koelmo.service.http.backend import Call, limit_error
from koelmo.service.http.errors import RequestError
from koelmo.service.http.settings import Limits

Spans = list[list[int]]


def check_spans(spans: list[Spans], texts: list[str], limits: Limits) -> None:
    covered = 0
    for row, (wanted, text) in enumerate(zip(spans, texts, strict=True)):
        for column, (start, end) in enumerate(wanted):
            if not 0 <= start < end <= len(text) or text[start:end].isspace():
                message = (
                    f"must cover some of the text's {len(text)} characters, and not only spaces"
                )
                raise RequestError("Validation", f"spans[{row}][{column}]: {message}")
            if (covered := covered + end - start) > limits.max_request_tokens:
                raise limit_error("spans", "max_request_tokens", limits)


@dataclass(frozen=True)
class SpanCall:
    """Takes (input, its text, its spans) items, and keeps nothing but the spans' vectors."""

    call: Call
    normalize: bool

    def __call__(self, items: list[tuple[Any, str, Spans]], /) -> list[Embedding]:
        embeddings = self.call([given for given, _, _ in items])
        return [
            self._cut(e, text, spans) for e, (_, text, spans) in zip(embeddings, items, strict=True)
        ]

    def _cut(self, embedding: Embedding, text: str, spans: Spans) -> Embedding:
        *layers, _, dim = embedding.vectors.shape
        vectors = np.empty((*layers, len(spans), dim), np.float32)
        for row, (start, end) in enumerate(spans):
            try:
                vectors[..., row, :] = embedding.span(start, end)
            except ValueError as error:  # only invisible characters
                raise RequestError("Validation", f"spans: {error}") from None
        return Embedding(
            [text[start:end] for start, end in spans],
            [(start, end) for start, end in spans],
            Options(normalize=self.normalize).scaled(vectors),
        )
