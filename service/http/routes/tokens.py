"""koelmo's own route: one vector per token."""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import Any

from fastapi import APIRouter, Request, Response

from koelmo.model import Embedder, Embedding
from koelmo.model.options import Options
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend, Call
from koelmo.service.http.batcher import BatchFunction
from koelmo.service.http.errors import RequestError, limit_error
from koelmo.service.http.helper_threads import in_helper_thread
from koelmo.service.http.limits.costs import Cost, vector_bytes
from koelmo.service.http.routes.quick import QuickRoute
from koelmo.service.http.routes.spans import SpanCall, check_spans
from koelmo.service.http.routes.token_schemas import TokenEmbeddingsReply, TokenEmbeddingsRequest


def token_routes(backend: Backend) -> APIRouter:
    router, embedder = APIRouter(tags=["koelmo"], route_class=QuickRoute), backend.embedder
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
            await in_helper_thread(lambda: check_spans(spans, texts, embedder, limits))
            items = list(zip(items, texts, spans, strict=True))
            function = SpanCall(call, body.normalize)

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
