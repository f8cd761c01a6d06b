"""The request and the reply of `/v1/token-embeddings`."""

from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from koelmo.model.options import Layer, LayerName, Merge, Options, Unit
from koelmo.service.http.replies import Dtype, EncodingFormat

T = TypeVar("T")
# A million wrong items must not become a million error objects.
Items = Annotated[list[T], Field(fail_fast=True)]
Span = Annotated[list[int], Field(min_length=2, max_length=2)]


def _check_layer(layer: Any) -> Any:
    if layer is None or type(layer) is int or layer in get_args(LayerName):
        return layer
    raise ValueError("must be a layer's number, 'top', 'average' or 'all'")


class TokenEmbeddingsRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        json_schema_extra={"examples": [{"texts": ["그는 은행에 갔다"]}]},
    )

    texts: Items[str] | None = Field(None, description="The texts to split and embed.")
    tokens: Items[Items[str]] | None = Field(
        None, description="In place of `texts`: your own tokens. Each gets exactly one vector."
    )
    spans: Items[Items[Span]] | None = Field(
        None, description="For each text, `[start, end]` pairs. Only their vectors are sent."
    )
    layer: Annotated[Layer, BeforeValidator(_check_layer)] = Field(
        None, description="The model's default if left out. Layer 0 has no context."
    )
    merge: Merge = Field("concat", description="How the two directions are combined.")
    alpha: float = Field(0.5, ge=0, le=1, description="The forward share of a `weighted` merge.")
    unit: Unit = Field("token", description="`word` gives one vector a space-separated word.")
    normalize: bool = Field(False, description="Scale each vector to unit length.")
    encoding_format: EncodingFormat = Field(
        "float", description="`base64` gives each text's array as one little-endian string."
    )
    dtype: Dtype = Field("float32", description="`float16` halves a base64 reply.")

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.texts is None) == (self.tokens is None):
            raise ValueError("send either texts or tokens")
        if self.spans is not None and len(self.spans) != len(self.texts or self.tokens or []):
            raise ValueError("spans must hold one list for each text")
        if self.dtype != "float32" and self.encoding_format != "base64":
            raise ValueError("dtype float16 needs encoding_format base64")
        return self

    def options(self) -> Options:
        # A span is scaled after its tokens are averaged.
        normalize = self.normalize and self.spans is None
        return Options(self.layer, self.merge, self.alpha, self.unit, normalize)


class TokenReply(BaseModel):
    text: str
    start: int = Field(description="In code points, into the text as it was sent.")
    end: int


class TextReply(BaseModel):
    shape: list[int] = Field(description="`[tokens, dim]`, or `[layers, tokens, dim]`.")
    tokens: list[TokenReply]
    vectors: list[list[float]] | list[list[list[float]]] | str


class TokenEmbeddingsReply(BaseModel):
    model: str = Field(description="Ends in a fingerprint of the weights.")
    dim: int
    results: list[TextReply]
