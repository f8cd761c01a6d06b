"""Vectors for only the characters that a caller names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import regex

from koelmo.model import Embedder, Embedding
from koelmo.model.options import Options
from koelmo.service.http.backend import Call
from koelmo.service.http.errors import RequestError, limit_error
from koelmo.service.http.settings import Limits

Spans = list[list[int]]

_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]")
_CONTEXT_CHARACTERS = 20
_MAX_INVISIBLE_SPANS = 4096


def check_spans(spans: list[Spans], texts: list[str], embedder: Embedder, limits: Limits) -> None:
    """Refuses a span that would have no vector, before its text is embedded."""
    covered = invisible = 0
    for row, (wanted, text) in enumerate(zip(spans, texts, strict=True)):
        for column, (start, end) in enumerate(wanted):
            if not 0 <= start < end <= len(text):
                message = f"must cover some of the text's {len(text)} characters"
                raise RequestError("Validation", f"spans[{row}][{column}]: {message}")
            if (covered := covered + end - start) > limits.max_request_tokens:
                raise limit_error("spans", "max_request_tokens", limits)
            if not _VISIBLE.search(text, start, end):
                invisible += 1
                if invisible > _MAX_INVISIBLE_SPANS or not _meets_token(embedder, text, start, end):
                    message = "must cover more than spaces and invisible characters"
                    raise RequestError("Validation", f"spans[{row}][{column}]: {message}")


def _meets_token(embedder: Embedder, text: str, start: int, end: int) -> bool:
    """Invisible characters belong to a token inside an emoji, or where they are a whole word."""
    end = min(end, start + _CONTEXT_CHARACTERS)
    first = max(start - _CONTEXT_CHARACTERS, 0)
    [tokens] = embedder.tokenize([text[first : end + _CONTEXT_CHARACTERS]])
    return not text[start:end].isspace() and any(
        first + token.start < end and start < first + token.end for token in tokens
    )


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
