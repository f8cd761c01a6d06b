"""A model folder: `config.json`, and the files that it lists with their checksums."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from koelmo.model.config import Direction, ElmoConfig, NetworkConfig, Precision
from koelmo.model.errors import ModelError
from koelmo.model.legacy.version_1 import VERSION_1_SETTINGS, with_settings
from koelmo.model.public import public
from koelmo.model.store import Files, Folder, Store, Stored, checksum
from koelmo.model.text.elmo_tokenizer import ElmoTokenizer
from koelmo.model.text.tokenizer import Tokenizer

FORMAT_VERSION = 3  # 3 added the tokenizer's cuts, and prototypes for bigrams
BUNDLED = Path(__file__).parent / "bundled"

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.safetensors"
HEADS = "heads.safetensors"
CARD = "README.md"
ENCODER_GRAPH = "encoder.onnx"
JOINT_GRAPH = "joint.onnx"

MODELS = Store(
    "model folder", CONFIG, FORMAT_VERSION, ModelError, "Copy or export the model again."
)

_SETTINGS_CHECKSUM = "settings_sha256"


def layer_graph(direction: Direction, layer: int, precision: Precision = "float32") -> str:
    return f"{direction}_{layer}{'_int8' * (precision == 'int8')}.onnx"


class Manifest(BaseModel):
    """The contents of `config.json`."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    name: str
    network: NetworkConfig | ElmoConfig = Field(discriminator="kind")
    default_layer: int | list[float]  # a layer's number, or each layer's weight in a mix
    sha256: dict[str, str]
    training: dict[str, Any] | None = None

    @property
    def id(self) -> str:
        """The name, and a fingerprint of everything that shapes the vectors.

        A setting is hashed only where it differs from format version 1's, so that the models
        of that version keep their ids.
        """
        network, changed = self.network, dict[str, Any]()
        if isinstance(network, ElmoConfig):
            parts = [self.sha256[WEIGHTS], network.model_dump_json(exclude_defaults=True)]
        else:
            parts = [self.sha256[WEIGHTS], self.sha256[TOKENIZER]]
            settings = network.model_dump()
            changed = {k: settings[k] for k, v in VERSION_1_SETTINGS.items() if settings[k] != v}
        if self.format_version > 1 and self.default_layer != network.usual_layer:
            changed["default_layer"] = self.default_layer
        if changed:
            parts.append(json.dumps(changed, sort_keys=True))
        return f"{self.name}-{checksum(''.join(parts).encode())[:12]}"

    @property
    def has_steady_int8(self) -> bool:
        """Whether int8 gives a text the same vectors in any batch."""
        return isinstance(self.network, NetworkConfig) and bool(self.network.int8_input_bound)

    def to_bytes(self) -> bytes:
        stored = self.model_dump(mode="json")
        stored[_SETTINGS_CHECKSUM] = _settings_checksum(stored)
        return json.dumps(stored, indent=2, ensure_ascii=False).encode()


def _settings_checksum(config: Mapping[str, Any]) -> str:
    settings = [config.get("network"), config.get("default_layer")]
    return checksum(json.dumps(settings, sort_keys=True).encode())


def _read_manifest(stored: Stored) -> Manifest:
    config = stored.about
    try:
        if stored.version == 1:
            config["network"] = with_settings(config["network"])
        elif config.get(_SETTINGS_CHECKSUM) != _settings_checksum(config):
            # The ONNX graphs hold their own copy of each setting, so an edit reaches torch alone.
            raise ModelError(
                f"{stored.path / CONFIG} was edited: its settings are no longer those of the "
                "model's ONNX graphs. Restore the file, or export the model again."
            )
        manifest = stored.parse(Manifest)
        manifest.id  # noqa: B018 - fails if a checksum that it needs is missing
    except (KeyError, TypeError) as error:
        raise stored.damaged(f"its {CONFIG} is not valid ({error})") from error
    return manifest


class ModelFolder:
    def __init__(self, source: Folder | Files | None = None) -> None:
        self._stored = MODELS.open(BUNDLED if source is None else source)
        self.path, self.manifest = self._stored.path, _read_manifest(self._stored)

    def has(self, name: str) -> bool:
        return name in self.manifest.sha256

    def read(self, name: str) -> bytes:
        return self._stored.read(name, self.manifest.sha256.get(name))

    def tokenizer(self) -> Tokenizer | ElmoTokenizer:
        if isinstance(config := self.manifest.network, ElmoConfig):
            return ElmoTokenizer(config.symbols_per_word)
        return Tokenizer.from_bytes(self.read(TOKENIZER))


class ModelCopy(ModelFolder):
    """The files that embedding needs, held in memory. It outlives its folder, and never changes."""

    def __init__(self, source: ModelFolder, weights: bytes | None = None) -> None:
        """`weights` replaces the source's with fine-tuned ones of the same layout."""
        self.path = source.path
        sha256 = {name: value for name, value in source.manifest.sha256.items() if name != HEADS}
        self._files = {name: source.read(name) for name in sha256}
        if weights:
            # The ONNX graphs find each tensor by its offset, and would read others as numbers.
            if len(weights) != len(self._files[WEIGHTS]):
                raise ModelError(f"the new weights do not have the layout of {source.manifest.id}")
            self._files[WEIGHTS], sha256[WEIGHTS] = weights, checksum(weights)
        self.manifest = source.manifest.model_copy(update={"sha256": sha256})

    def read(self, name: str) -> bytes:
        return self._files[name]

    def files(self) -> dict[str, bytes]:
        return {**self._files, CONFIG: self.manifest.to_bytes()}

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self.files(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


@public("koelmo.model")
def restore(files: Files, owner: Any = None) -> Any:
    """Pickles call this with the files of a model's folder, or of a folder that `owner` saved.

    They then name no internal module, and open through the same upgrades as that folder would.
    """
    if owner is None:
        return ModelCopy(ModelFolder(files))
    restored = object.__new__(owner)  # the pickle then sets its plain attributes
    restored._read_files(files)
    return restored
