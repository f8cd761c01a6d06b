"""bilm-tf's `options.json`, checked."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field, PositiveInt, ValidationError

from koelmo.formats.text import read_lines
from koelmo.model.config import ElmoConfig
from koelmo.training.errors import TrainingError


def _option(path: str, default: object = ..., **limits: Any) -> Any:
    return Field(default, validation_alias=AliasPath(*path.split(".")), **limits)


class _Options(BaseModel):
    """`ElmoConfig`'s fields in the file. Options that affect only training are ignored."""

    symbol_dim: int = _option("char_cnn.embedding.dim", gt=0)
    convolutions: list[tuple[PositiveInt, PositiveInt]] = _option("char_cnn.filters", min_length=1)
    highways: int = _option("char_cnn.n_highway", 0, ge=0)
    symbols_per_word: int = _option("char_cnn.max_characters_per_token", ge=3, le=1000)
    activation: Literal["relu", "tanh"] = _option("char_cnn.activation")
    hidden: int = _option("lstm.dim", gt=0)
    width: int = _option("lstm.projection_dim", gt=0)
    depth: int = _option("lstm.n_layers", 1, gt=0)
    cell_clip: float | None = _option("lstm.cell_clip", None, gt=0)
    projection_clip: float | None = _option("lstm.proj_clip", None, gt=0)
    skip_connections: bool = _option("lstm.use_skip_connections", False)
    # These two are only checked. bilm-tf trains with 261 characters and predicts with 262.
    characters: Literal[261, 262] = _option("char_cnn.n_characters", 262, exclude=True)
    bidirectional: Literal[True] = _option("bidirectional", True, exclude=True)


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

    if options.width >= options.hidden:  # bilm-tf then builds another cell, with no projection
        raise TrainingError(f"{path}: the option lstm.projection_dim must be below lstm.dim")
    if max(width for width, _ in options.convolutions) > options.symbols_per_word:
        raise TrainingError(f"{path}: a char_cnn filter is wider than max_characters_per_token")
    return ElmoConfig(**options.model_dump())
