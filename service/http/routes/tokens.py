"""koelmo's own route: a vector for each token."""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import Any

from fastapi import APIRouter, Request, Response

from koelmo.model import Embedding
from koelmo.model.options import Options
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend, Call, Counted, limit_error
from koelmo.service.http.batcher import Task
from koelmo.service.http.errors import RequestError
from koelmo.service.http.routes.spans import SpanCall, check_spans
from koelmo.service.http.routes.token_schemas import TokenEmbeddingsReply, TokenEmbeddingsRequest


def token_routes(backend: Backend) -> APIRouter:
    router, embedder = APIRouter(tags=["koelmo"]), backend.embedder
    model_id = embedder.model_id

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
        counted = await backend.count(field, body.texts or list(map(" ".join, body.tokens or [])))
        if sum(map(len, body.tokens or [])) > backend.limits.max_request_tokens:  # blank ones too
            raise limit_error(field, "max_request_tokens", backend.limits)

        items: list[Any] = body.tokens or counted.texts
        call = Call(embedder.embed_tokens if body.tokens else embedder.embed, options)
        task: Task = call
        sizes = counted.sizes
        if body.spans is not None:
            check_spans(body.spans, counted.texts, backend.limits)
            items = list(zip(items, counted.texts, body.spans, strict=True))
            task = SpanCall(call, body.normalize)
            sizes = [size + len(spans) for size, spans in zip(sizes, body.spans, strict=True)]
            if 4 * prod(shape) * max(counted.sizes, default=0) > backend.limits.max_reply_bytes:
                message = "the vectors behind a text's spans would take more than max_reply_bytes"
                raise RequestError(
                    "Validation", f"{field}: {message}. Ask for one layer, or less text."
                )

        numbers = prod(shape) * replies.bytes_per_number(body.encoding_format, body.dtype)
        size = _vectors_in_reply(body, counted) * (numbers + replies.BYTES_PER_JSON_TOKEN)
        backend.check_reply(field, size)
        results = await backend.run(request, task, items, sizes)
        written = replies.listed(_result(embedding, body) for embedding in results)
        return replies.json_reply(
            replies.fields({"model": model_id, "dim": shape[-1]}, results=written), size
        )

    return router


def _vectors_in_reply(body: TokenEmbeddingsRequest, counted: Counted) -> int:
    if given := body.spans or body.tokens:
        return sum(map(len, given))
    if body.unit == "word":
        return sum(len(text.split()) for text in counted.texts)
    return sum(counted.sizes)


def _result(embedding: Embedding, body: TokenEmbeddingsRequest) -> Iterator[bytes]:
    tokens = [
        {"text": text, "start": start, "end": end}
        for text, (start, end) in zip(embedding.tokens, embedding.offsets, strict=True)
    ]
    return replies.fields(
        {"shape": embedding.vectors.shape},
        tokens=replies.plain_list(tokens),
        vectors=replies.array(embedding.vectors, body.encoding_format, body.dtype),
    )
