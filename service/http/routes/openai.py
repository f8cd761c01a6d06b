"""OpenAI's embeddings route, so that its clients and LangChain work unchanged."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from koelmo.service.http import replies
from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import OPENAI_PATH
from koelmo.service.http.routes import pooled
from koelmo.service.http.routes.tei import check_strings


def _check_input(given: Any) -> Any:
    if isinstance(given, list) and given and isinstance(given[0], int | list):
        raise ValueError(
            "token ids belong to another tokenizer, so send text. "
            "With LangChain's OpenAIEmbeddings, set check_embedding_ctx_length=False."
        )
    return check_strings(given)


class OpenAIRequest(BaseModel):
    input: Annotated[str | list[str], BeforeValidator(_check_input)] = Field(
        examples=["그는 은행에 갔다"]
    )
    model: str | None = Field(None, description="Any name is accepted.")
    dimensions: int | None = Field(None, description="Keep the first this many.", examples=[None])
    encoding_format: replies.EncodingFormat | None = "float"


class OpenAIEmbedding(BaseModel):
    object: Literal["embedding"]
    index: int
    embedding: list[float] | str


class OpenAIReply(BaseModel):
    object: Literal["list"]
    model: str
    usage: dict[str, int]
    data: list[OpenAIEmbedding]


class OpenAIError(BaseModel):
    error: dict[str, str | None]


def openai_routes(backend: Backend) -> APIRouter:
    router = APIRouter(tags=["OpenAI"])

    @router.post(OPENAI_PATH, response_model=OpenAIReply, responses={"4XX": {"model": OpenAIError}})
    async def embeddings(body: OpenAIRequest, request: Request) -> Response:
        """The same unit-length vectors as `/embed`."""
        encoding = body.encoding_format or "float"
        counted = await pooled.count_non_empty(backend, "input", body.input)
        size = pooled.reply_bytes(backend, "input", counted, body.dimensions, encoding)
        vectors = await pooled.mean_vectors(
            backend, request, counted, body.dimensions, normalize=True
        )
        data = replies.listed(
            replies.fields(
                {"object": "embedding", "index": i}, embedding=replies.array(row, encoding)
            )
            for i, row in enumerate(vectors)
        )
        usage = dict.fromkeys(("prompt_tokens", "total_tokens"), sum(counted.sizes))
        about = {"object": "list", "model": backend.embedder.model_id, "usage": usage}
        return replies.json_reply(replies.fields(about, data=data), size)

    return router
