"""bilm-tf's `options.json`, checked."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from koelmo.formats.text import read_lines
from koelmo.model.config import ElmoConfig
from koelmo.training.errors import TrainingError


class _Embedding(BaseModel):
    dim: PositiveInt


class _CharCnn(BaseModel):
    embedding: _Embedding
    filters: Annotated[list[tuple[PositiveInt, PositiveInt]], Field(min_length=1)]
    n_highway: NonNegativeInt = 0
    n_characters: Literal[261, 262] = 262  # bilm-tf trains with 261 and predicts with 262
    max_characters_per_token: int = Field(ge=3, le=1000)
    activation: Literal["relu", "tanh"]


class _Lstm(BaseModel):
    dim: PositiveInt
    projection_dim: PositiveInt
    n_layers: PositiveInt = 1
    cell_clip: PositiveFloat | None = None
    proj_clip: PositiveFloat | None = None
    use_skip_connections: bool = False


class _Options(BaseModel):
    """Options that affect only training, such as dropout, are ignored."""

    char_cnn: _CharCnn
    lstm: _Lstm
    bidirectional: Literal[True] = True


def read_options(path: Path) -> ElmoConfig:
    try:
        options = _Options.model_validate(json.loads("\n".join(read_lines(path))))
    except json.JSONDecodeError as error:
        raise TrainingError(f"{path} is not JSON, or is cut off: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"])) or "its top level"
        fault = "missing" if first["type"] == "missing" else f"not supported: {first['msg']}"
        raise TrainingError(f"{path}: the option {name} is {fault}") from None

    cnn, lstm = options.char_cnn, options.lstm
    if lstm.projection_dim >= lstm.dim:  # bilm-tf then builds another cell, with no projection
        raise TrainingError(
            f"{path}: the option lstm.projection_dim is not supported unless it is below lstm.dim"
        )
    if max(width for width, _ in cnn.filters) > cnn.max_characters_per_token:
        raise TrainingError(
            f"{path}: one of char_cnn.filters is wider than max_characters_per_token"
        )
    return ElmoConfig(
        width=lstm.projection_dim,
        hidden=lstm.dim,
        depth=lstm.n_layers,
        cell_clip=lstm.cell_clip,
        projection_clip=lstm.proj_clip,
        skip_connections=lstm.use_skip_connections,
        symbol_dim=cnn.embedding.dim,
        symbols_per_word=cnn.max_characters_per_token,
        convolutions=cnn.filters,
        activation=cnn.activation,
        highways=cnn.n_highway,
    )
