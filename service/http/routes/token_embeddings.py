"""koelmo's own route: one vector per token, or per span that the caller names."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
import regex
from fastapi import APIRouter, Request, Response

from koelmo.model import Embedder, Embedding
from koelmo.model.options import Options
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend, Call
from koelmo.service.http.batcher import BatchFunction
from koelmo.service.http.errors import RequestError, limit_error
from koelmo.service.http.helper_threads import in_helper_thread
from koelmo.service.http.limits.costs import Cost, vector_bytes
from koelmo.service.http.routes.token_schemas import TokenEmbeddingsReply, TokenEmbeddingsRequest
from koelmo.service.http.settings import Limits

Spans = list[list[int]]

_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]")
_CONTEXT_CHARACTERS = 20
_MAX_INVISIBLE_SPANS = 4096


def token_routes(backend: Backend) -> APIRouter:
    router, embedder = APIRouter(tags=["koelmo"]), backend.embedder
    model_id, limits = embedder.model_id, backend.limits

    @lru_cache(256)
    def token_shape(options: Options) -> tuple[int, ...]:
        try:
            return tuple(embedder.embed_pooled([], **vars(options)).shape[1:])
        except ValueError as error:
            raise RequestError("Validation", str(error)) from None

    @router.post("/v1/token-embeddings", response_model=TokenEmbeddingsReply)
    async def token_embeddings(body: TokenEmbeddingsRequest, request: Request) -> Response:
        """One vector for each token of each text, in its context."""
        options = body.options()
        shape = token_shape(options)
        field = "texts" if body.tokens is None else "tokens"
        items: list[Any] = body.texts or body.tokens or []
        if len(items) > limits.max_texts:
            raise limit_error(field, "max_texts", limits)
        for index, tokens in enumerate(body.tokens or []):
            if len(tokens) > limits.max_text_tokens:  # blank ones too
                raise limit_error(f"tokens[{index}]", "max_text_tokens", limits)
        texts = body.texts or list(map(" ".join, items))
        call = Call(embedder.embed_tokens if body.tokens else embedder.embed, options)
        function: BatchFunction = call
        if (spans := body.spans) is not None:
            await in_helper_thread(lambda: _check_spans(spans, texts, embedder, limits))
            items = list(zip(items, texts, spans, strict=True))
            function = _SpanCall(call, body.normalize)

        _, cost = await backend.admit(
            request, field, texts, lambda tokens: _cost(body, embedder, prod(shape), tokens)
        )
        results = await backend.run(request, function, items, cost.sizes)
        written = replies.listed(_result(embedding, body) for embedding in results)
        return replies.json_reply(
            replies.fields({"model": model_id, "dim": shape[-1]}, results=written), cost.reply_bytes
        )

    return router


def _cost(
    body: TokenEmbeddingsRequest, embedder: Embedder, numbers: int, tokens: list[int]
) -> Cost:
    """`numbers` is the size of one vector, and `tokens` is the model's count for each text."""
    # The caller's own tokens each get a vector, even blank ones, which the model does not count.
    computed = list(map(max, tokens, map(len, body.tokens))) if body.tokens else tokens
    sizes = computed
    if body.spans is not None:
        sent = sum(map(len, body.spans))
        sizes = [size + len(spans) for size, spans in zip(computed, body.spans, strict=True)]
    elif body.tokens:
        sent = sum(map(len, body.tokens))
    elif body.unit == "word":
        # A word has at least one token, which bounds the list that `split` makes of a huge text.
        texts = zip(body.texts or [], tokens, strict=True)
        sent = sum(len(text.split(maxsplit=count)) for text, count in texts)
    else:
        sent = sum(tokens)
    bytes_per_vector = numbers * replies.bytes_per_number(body.encoding_format, body.dtype)
    reply_bytes = sent * (bytes_per_vector + replies.BYTES_PER_JSON_TOKEN)
    # Spans are cut from all of a text's vectors, one text at a time.
    held = sent if body.spans is None else sent + max(computed, default=0)
    return Cost(sizes, reply_bytes, vector_bytes(embedder, numbers, computed, held))


def _result(embedding: Embedding, body: TokenEmbeddingsRequest) -> Iterator[bytes]:
    tokens = (
        {"text": text, "start": start, "end": end}
        for text, (start, end) in zip(embedding.tokens, embedding.offsets, strict=True)
    )
    return replies.fields(
        {"shape": embedding.vectors.shape},
        tokens=replies.plain_list(tokens),
        vectors=replies.array(embedding.vectors, body.encoding_format, body.dtype),
    )


def _check_spans(spans: list[Spans], texts: list[str], embedder: Embedder, limits: Limits) -> None:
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
class _SpanCall:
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
