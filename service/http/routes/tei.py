"""The routes of text-embeddings-inference, so that its clients work unchanged."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from koelmo.model import Token
from koelmo.model.options import Options
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend, Call, Counted
from koelmo.service.http.routes import pooled


def check_strings(given: Any) -> Any:
    if isinstance(given, str) or (isinstance(given, list) and all(type(x) is str for x in given)):
        return given
    raise ValueError("must be a string or a list of strings")


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


class TokenizeRequest(BaseModel):
    inputs: Annotated[str | list[str], BeforeValidator(check_strings)] = Field(
        examples=["그는 은행에 갔다"]
    )


class EmbedAllRequest(TokenizeRequest):
    truncate: bool | None = Field(False, description="Cut a text that is past `max_input_length`.")
    truncation_direction: Annotated[
        Literal["left", "right"] | None, BeforeValidator(_lower_case)
    ] = "right"


class EmbedRequest(EmbedAllRequest):
    normalize: bool | None = True
    dimensions: int | None = Field(None, description="Keep the first this many.", examples=[None])


class TeiToken(BaseModel):
    id: int
    text: str
    special: bool
    start: int = Field(description="In UTF-8 bytes.")
    stop: int


def tei_routes(backend: Backend) -> APIRouter:
    router, embedder = APIRouter(tags=["text-embeddings-inference"]), backend.embedder

    async def count(body: EmbedAllRequest) -> Counted:
        keep: Literal["start", "end"] = "end" if body.truncation_direction == "left" else "start"
        return await pooled.count_non_empty(
            backend, "inputs", body.inputs, keep if body.truncate else None
        )

    @router.post("/embed", response_model=list[list[float]])
    @router.post("/", include_in_schema=False)
    async def embed(body: EmbedRequest, request: Request) -> Response:
        """The mean of each text's token vectors."""
        counted = await count(body)
        size = pooled.reply_bytes(backend, "inputs", counted, body.dimensions, "float")
        normalize = body.normalize is not False
        vectors = await pooled.mean_vectors(
            backend, request, counted, body.dimensions, normalize=normalize
        )
        return replies.json_reply(replies.array(vectors), size)

    @router.post("/embed_all", response_model=list[list[list[float]]])
    async def embed_all(body: EmbedAllRequest, request: Request) -> Response:
        """Each text's token vectors."""
        counted = await count(body)
        size = sum(counted.sizes) * embedder.dim * replies.BYTES_PER_JSON_FLOAT
        backend.check_reply("inputs", size)
        call = Call(embedder.embed, Options())
        results = await backend.run(request, call, counted.texts, counted.sizes)
        return replies.json_reply(replies.listed(replies.array(e.vectors) for e in results), size)

    @router.post("/tokenize", response_model=list[list[TeiToken]])
    async def tokenize(body: TokenizeRequest, request: Request) -> Response:
        """The tokens that `/embed_all` gives vectors for."""
        counted = await pooled.count_non_empty(backend, "inputs", body.inputs)
        size = sum(counted.sizes) * replies.BYTES_PER_JSON_TOKEN
        backend.check_reply("inputs", size)
        backend.admission.reserve(request.scope["ticket"], sum(counted.sizes))
        written = replies.listed(
            replies.plain_list(list(_in_bytes(text, embedder.tokenize([text])[0])))
            for text in counted.texts
        )
        # Tokenising is slow for the bytes that it makes, so leave the event loop early.
        return replies.json_reply(written, size * 50)

    return router


def _in_bytes(text: str, tokens: list[Token]) -> Iterator[dict[str, Any]]:
    read = stop = 0
    for token in tokens:
        start = stop + len(text[read : token.start].encode())
        read, stop = token.end, start + len(token.text.encode())
        yield {"id": token.id, "text": token.text, "special": False, "start": start, "stop": stop}
