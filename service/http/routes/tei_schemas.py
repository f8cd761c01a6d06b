"""The requests and replies of text-embeddings-inference's routes. Unknown fields are ignored."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from koelmo.service.http.limits.counting import Keep
from koelmo.service.http.routes.token_schemas import Items

_EXAMPLE = "그는 은행에 갔다"


def check_strings(given: Any) -> Any:
    """Gives one error, where a union would give one per wrong item and alternative."""
    if isinstance(given, str) or (isinstance(given, list) and set(map(type, given)) <= {str}):
        return given
    raise ValueError("must be a string or a list of strings")


def _check_sequences(given: Any) -> Any:
    def is_sequence(item: Any) -> bool:
        return isinstance(item, list) and len(item) in (1, 2) and set(map(type, item)) == {str}

    if isinstance(given, str) or is_sequence(given):
        return given
    if isinstance(given, list) and given and all(map(is_sequence, given)):
        return given
    raise ValueError('must be a string, a pair of strings, or a batch such as [["a"], ["b"]]')


def _refuse_prompt(name: str | None) -> None:
    if name is not None:
        raise ValueError("this model has no prompts, so leave it out")


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


Strings = Annotated[str | list[str], BeforeValidator(check_strings)]


class Truncation(BaseModel):
    truncate: bool | None = Field(False, description="Cut a text that is past `max_input_length`.")
    truncation_direction: Annotated[
        Literal["left", "right"] | None, BeforeValidator(_lower_case)
    ] = "right"

    def kept_part(self) -> Keep | None:
        if not self.truncate:
            return None
        return "end" if self.truncation_direction == "left" else "start"


class Prompt(BaseModel):
    prompt_name: Annotated[str | None, AfterValidator(_refuse_prompt)] = Field(
        None, description="The model has no prompts, so any name is refused.", examples=[None]
    )


class TokenizeRequest(Prompt):
    inputs: Strings = Field(examples=[_EXAMPLE])


class EmbedAllRequest(Truncation, TokenizeRequest):
    pass


class EmbedRequest(EmbedAllRequest):
    normalize: bool | None = True
    dimensions: int | None = Field(
        None, description="Keep only this many leading dimensions.", examples=[None]
    )


class SimilarityInputs(BaseModel):
    source_sentence: str = Field(examples=[_EXAMPLE])
    sentences: Items[str] = Field(examples=[["은행에서 돈을 찾았다", "배를 탔다"]])


class SimilarityParameters(Truncation, Prompt):
    pass


class SimilarityRequest(BaseModel):
    inputs: SimilarityInputs
    parameters: SimilarityParameters | None = None


class PredictRequest(Truncation):
    inputs: Annotated[str | list[str] | list[list[str]], BeforeValidator(_check_sequences)] = Field(
        description="A text, a pair of texts, or a list of lists that each hold a text or a pair. "
        "A pair is classified as one text, joined by a space.",
        examples=["배송이 빨라서 좋아요"],
    )
    raw_scores: bool = Field(False, description="Give logits in place of probabilities.")


class Prediction(BaseModel):
    label: str
    score: float


class TeiToken(BaseModel):
    id: int
    text: str
    special: bool
    start: int = Field(description="In UTF-8 bytes.")
    stop: int
