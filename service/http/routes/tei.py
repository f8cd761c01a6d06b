"""The routes of text-embeddings-inference, so that its clients work unchanged."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Request, Response

from koelmo.model import Token
from koelmo.model.options import Options
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend, Call
from koelmo.service.http.limits.costs import BYTES_PER_TOKEN_OBJECT, Cost, vector_bytes
from koelmo.service.http.routes.pooled import mean_vectors, non_empty
from koelmo.service.http.routes.tei_schemas import (
    EmbedAllRequest,
    EmbedRequest,
    SimilarityRequest,
    TeiToken,
    TokenizeRequest,
)

_INLINE_CHARACTERS = 300  # tokenising more is left to a helper thread


def tei_routes(backend: Backend) -> APIRouter:
    router = APIRouter(tags=["text-embeddings-inference"])
    embedder = backend.embedder

    @router.post("/embed", response_model=list[list[float]])
    @router.post("/", include_in_schema=False)
    async def embed(body: EmbedRequest, request: Request) -> Response:
        """The mean of each text's token vectors."""
        means = await mean_vectors(
            backend,
            request,
            "inputs",
            body.inputs,
            keep=body.kept_part(),
            dimensions=body.dimensions,
            normalize=body.normalize is not False,
        )
        return replies.json_reply(replies.array(means.vectors), means.reply_bytes)

    @router.post("/similarity", response_model=list[float])
    async def similarity(body: SimilarityRequest, request: Request) -> Response:
        """The cosine similarity of each sentence to the source sentence."""
        texts = [
            *non_empty("inputs.source_sentence", body.inputs.source_sentence),
            *non_empty("inputs.sentences", body.inputs.sentences),
        ]
        keep = body.parameters.kept_part() if body.parameters else None
        means = await mean_vectors(backend, request, "inputs", texts, keep=keep, bytes_per_number=0)
        cosines = (means.vectors[1:] @ means.vectors[0]).clip(-1, 1)
        return replies.json_reply(replies.array(cosines), len(texts) * replies.BYTES_PER_JSON_FLOAT)

    @router.post("/embed_all", response_model=list[list[list[float]]])
    async def embed_all(body: EmbedAllRequest, request: Request) -> Response:
        """Each text's token vectors."""

        def cost_of(sizes: list[int]) -> Cost:
            reply_bytes = sum(sizes) * embedder.dim * replies.BYTES_PER_JSON_FLOAT
            return Cost(sizes, reply_bytes, vector_bytes(embedder, embedder.dim, sizes, sum(sizes)))

        texts = non_empty("inputs", body.inputs)
        counted, cost = await backend.admit(request, "inputs", texts, cost_of, body.kept_part())
        call = Call(embedder.embed, Options())
        results = await backend.run(request, call, counted.texts, cost.sizes)
        written = replies.listed(replies.array(embedding.vectors) for embedding in results)
        return replies.json_reply(written, cost.reply_bytes)

    @router.post("/tokenize", response_model=list[list[TeiToken]])
    async def tokenize(body: TokenizeRequest, request: Request) -> Response:
        """The tokens that `/embed_all` gives vectors for."""

        def cost_of(sizes: list[int]) -> Cost:
            # It takes no place in the model's queue: each text is tokenised as the reply is sent.
            reply_bytes = sum(sizes) * replies.BYTES_PER_JSON_TOKEN
            return Cost([], reply_bytes, 2 * BYTES_PER_TOKEN_OBJECT * max(sizes))

        texts = non_empty("inputs", body.inputs)
        _, cost = await backend.admit(request, "inputs", texts, cost_of)
        written = replies.listed(
            replies.plain_list(_in_bytes(text, embedder.tokenize([text])[0])) for text in texts
        )
        if sum(map(len, texts)) > _INLINE_CHARACTERS:
            return replies.streamed_reply(written)
        return replies.json_reply(written, cost.reply_bytes)

    return router


def _in_bytes(text: str, tokens: list[Token]) -> Iterator[dict[str, Any]]:
    read = stop = 0
    for token in tokens:
        start = stop + len(text[read : token.start].encode())
        read, stop = token.end, start + len(token.text.encode())
        yield {"id": token.id, "text": token.text, "special": False, "start": start, "stop": stop}
