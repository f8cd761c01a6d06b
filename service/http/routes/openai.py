"""OpenAI's embeddings and models routes, so that its clients and LangChain work unchanged."""

import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from koelmo.service.http import replies
from koelmo.service.http.backend import Backend
from koelmo.service.http.routes import pooled
from koelmo.service.http.routes.tei_schemas import check_strings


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
    dimensions: int | None = Field(
        None, description="Keep only this many leading dimensions.", examples=[None]
    )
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


class OpenAIModel(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = Field(description="When this server started, in Unix time.")
    owned_by: str = "koelmo"


class OpenAIModels(BaseModel):
    object: Literal["list"] = "list"
    data: list[OpenAIModel]


class OpenAIError(BaseModel):
    error: dict[str, str | None]


def openai_routes(backend: Backend) -> APIRouter:
    router = APIRouter(tags=["OpenAI"], responses={"4XX": {"model": OpenAIError}})
    model = OpenAIModel(id=backend.embedder.model_id, created=int(time.time()))

    @router.get("/v1/models")
    async def models() -> OpenAIModels:
        """The one model that is served."""
        return OpenAIModels(data=[model])

    @router.get("/v1/models/{name:path}", include_in_schema=False)
    async def model_by_any_name() -> OpenAIModel:
        return model

    @router.post("/v1/embeddings", response_model=OpenAIReply)
    @router.post("/embeddings", include_in_schema=False)  # TEI has it under both paths
    async def embeddings(body: OpenAIRequest, request: Request) -> Response:
        """The same unit-length vectors as `/embed`."""
        encoding = body.encoding_format or "float"
        means = await pooled.mean_vectors(
            backend,
            request,
            "input",
            body.input,
            dimensions=body.dimensions,
            bytes_per_number=replies.bytes_per_number(encoding),
        )
        data = replies.listed(
            replies.fields(
                {"object": "embedding", "index": i}, embedding=replies.array(row, encoding)
            )
            for i, row in enumerate(means.vectors)
        )
        usage = dict.fromkeys(("prompt_tokens", "total_tokens"), means.tokens)
        about = {"object": "list", "model": model.id, "usage": usage}
        return replies.json_reply(replies.fields(about, data=data), means.reply_bytes)

    return router
