"""The requests and replies of `/v1/senses` and `/v1/tasks`."""

from functools import cache
from types import new_class
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model
from typing_extensions import TypedDict

from koelmo.senses.results import WordsResult
from koelmo.service.http.routes.token_schemas import Items


class TextsRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        json_schema_extra={"examples": [{"texts": ["은행에서 번호표를 뽑고 모자를 썼다"]}]},
    )

    texts: Items[str] = Field(description="Each gets one result, a blank one too.")


class SensesRequest(TextsRequest):
    grammar: bool = Field(False, description="Tag particles and endings too.")


class SensesReply(BaseModel):
    model: str = Field(description="The model that the sense table was built for.")
    results: list[WordsResult]


class TaskSummary(BaseModel):
    name: str
    kind: str
    model: str
    fingerprint: str | None = Field(description="Changes whenever the saved task does.")
    labels: list[str]


class TasksReply(BaseModel):
    tasks: list[TaskSummary]


class _Source(TypedDict):
    """What `predict` prints beside each result."""

    row: int
    text: str
    model: str


@cache
def reply_model(result_type: type) -> type[BaseModel]:
    name = result_type.__name__
    row: Any = new_class(f"{name}Row", (_Source, result_type))
    return create_model(f"{name}Reply", results=(list[row], ...))
