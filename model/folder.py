"""A model folder: `config.json`, and the files that it lists with their checksums."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from koelmo.model.config import Direction, ElmoConfig, NetworkConfig, Precision
from koelmo.model.elmo_words import ElmoWords
from koelmo.model.errors import ModelError
from koelmo.model.tokenizer import Tokenizer

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "bundled"

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.safetensors"
HEADS = "heads.safetensors"
CARD = "README.md"
ENCODER_GRAPH = "encoder.onnx"
JOINT_GRAPH = "joint.onnx"
POOLING_GRAPH = "pooling.onnx"


def layer_graph(direction: Direction, layer: int, precision: Precision = "float32") -> str:
    return f"{direction}_{layer}{'_int8' * (precision == 'int8')}.onnx"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    name: str
    network: NetworkConfig | ElmoConfig = Field(discriminator="kind")
    default_layer: int | list[float]  # a layer's number, or each layer's weight in a mix
    sha256: dict[str, str]
    training: dict[str, Any] | None = None

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode()

    @property
    def id(self) -> str:
        # An imported model's options, such as its clipping, change its vectors too.
        reading = self.sha256.get(TOKENIZER) or self.network.model_dump_json(exclude_defaults=True)
        return f"{self.name}-{checksum((self.sha256[WEIGHTS] + reading).encode())[:12]}"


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
            self.manifest.id  # noqa: B018 - fails if a checksum that it needs is missing
        except (ValidationError, KeyError) as error:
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

    def tokenizer(self) -> Tokenizer | ElmoWords:
        if isinstance(config := self.manifest.network, ElmoConfig):
            return ElmoWords(config.symbols_a_word)
        return Tokenizer.from_bytes(self.read(TOKENIZER))


class ModelCopy(ModelFolder):
    """What embedding needs of a model, in memory. It outlives its folder, and can be pickled."""

    def __init__(self, source: ModelFolder, weights: bytes | None = None) -> None:
        """`weights` replaces the source's with fine-tuned ones of the same layout."""
        self.path = source.path
        self._files = {name: source.read(name) for name in source.manifest.sha256 if name != HEADS}
        if weights:
            self._files[WEIGHTS] = weights
        self.manifest = source.manifest.model_copy(update={"sha256": checksums(self._files)})

    def read(self, name: str) -> bytes:
        return self._files[name]

    def files(self) -> dict[str, bytes]:
        return {**self._files, CONFIG: self.manifest.to_bytes()}


def checksums(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: checksum(content) for name, content in files.items()}


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
