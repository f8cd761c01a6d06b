"""A model folder: `config.json`, and the files that it lists with their checksums."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from koelmo.model.config import Direction, NetworkConfig
from koelmo.model.errors import ModelError

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "bundled"

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.safetensors"
HEADS = "heads.safetensors"
CARD = "README.md"
ENCODER_GRAPH = "encoder.onnx"
JOINT_GRAPH = "joint.onnx"


def layer_graph(direction: Direction, layer: int) -> str:
    return f"{direction}_{layer}.onnx"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    name: str
    network: NetworkConfig
    default_layer: int | list[float]  # a layer's number, or each layer's weight in a mix
    sha256: dict[str, str]
    training: dict[str, Any] | None = None

    @property
    def id(self) -> str:
        vectors_depend_on = self.sha256[WEIGHTS] + self.sha256.get(TOKENIZER, "")
        return f"{self.name}-{checksum(vectors_depend_on.encode())[:12]}"


class ModelFolder:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = BUNDLED if path is None else Path(path).expanduser()
        try:
            config = json.loads((self.path / CONFIG).read_bytes())
            version = config["format_version"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(
                f"{self.path} is not a koelmo model folder: it has no valid {CONFIG}"
            ) from error
        if version != FORMAT_VERSION:
            raise ModelError(
                f"{self.path} has format version {version}, and this koelmo reads version "
                f"{FORMAT_VERSION}. Upgrade koelmo."
            )
        try:
            self.manifest = Manifest.model_validate(config)
        except ValidationError as error:
            raise ModelError(f"{self.path / CONFIG} is not valid: {error}") from error

    def has(self, name: str) -> bool:
        return name in self.manifest.sha256

    def read(self, name: str) -> bytes:
        try:
            content = (self.path / name).read_bytes()
        except OSError as error:
            raise ModelError(f"{self.path / name} cannot be read: {error.strerror}") from error
        if checksum(content) != self.manifest.sha256.get(name):
            raise ModelError(
                f"{self.path / name} is cut off or changed: it does not match its checksum in "
                f"{CONFIG}. Copy or export the model again."
            )
        return content


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
