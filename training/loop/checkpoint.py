"""A run's whole state in one safetensors file with a checksum. It is enough to export from."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import torch
from pydantic import BaseModel
from torch import Tensor

from koelmo.model.config import NetworkConfig
from koelmo.model.legacy.version_1 import with_settings
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.heads import Heads
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.checksums import CHECKSUM, check_version, read_arrays, write_arrays
from koelmo.training.data.sampling import Position
from koelmo.training.data.sources import SourceRecord
from koelmo.training.errors import DamagedFileError, TrainingError
from koelmo.training.recipe import Budget, Recipe

FORMAT_VERSION = 3


class Progress(BaseModel):
    position: Position = Position()
    steps: int = 0
    tokens: int = 0
    epochs: float = 0.0
    seconds: float = 0.0
    perplexity: tuple[float, float] | None = None  # held out: forward, backward


class Adaptation(BaseModel):
    """What a run that continues a model does to its vocabulary, and how good that model was."""

    max_new_words: int
    new_words: int | None = None  # None until they have been added
    bits_per_character_before: float | None = None


class History(BaseModel):
    """How the weights were trained: the recipe, the corpus and the progress so far."""

    preset: str | None
    recipe: Recipe
    corpus: list[SourceRecord]
    budget: Budget
    started_from: str | None = None
    adaptation: Adaptation | None = None
    notes: str = ""  # Markdown for the model card, such as credits and a licence
    progress: Progress = Progress()

    def spent(self) -> float:
        """The fraction of the budget that is used up."""
        return min(self.budget.spent(self.progress.epochs, self.progress.seconds), 1.0)


@dataclass
class Checkpoint:
    tokenizer: Tokenizer
    network: BiLM
    heads: Heads
    history: History
    optimizer: dict[str, dict[str, Tensor]] = field(default_factory=dict)  # by parameter name

    def parameters(self) -> dict[str, torch.nn.Parameter]:
        return dict(
            [*self.network.named_parameters("network"), *self.heads.named_parameters("heads")]
        )

    def save(self, path: Path) -> None:
        tensors = {
            "tokenizer": torch.frombuffer(bytearray(self.tokenizer.to_bytes()), dtype=torch.uint8),
            **self.network.state_dict(prefix="network."),
            **self.heads.state_dict(prefix="heads."),
        }
        for parameter, moments in self.optimizer.items():
            tensors |= {f"optimizer.{parameter}.{name}": value for name, value in moments.items()}
        metadata = {
            "format_version": FORMAT_VERSION,
            "network": self.network.config.model_dump(),
            "history": self.history.model_dump(mode="json"),
        }
        arrays = {name: value.cpu().numpy() for name, value in tensors.items()}
        write_arrays(path, arrays, {"koelmo": json.dumps(metadata)})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, stored = read_arrays(path)
        try:
            metadata = json.loads(stored["koelmo"])
            version = metadata["format_version"]
        except (KeyError, TypeError, ValueError) as error:
            raise TrainingError(f"{path} is not a koelmo checkpoint") from error
        check_version(path, version, FORMAT_VERSION)

        def part(prefix: str) -> dict[str, Tensor]:
            named = (name for name in arrays if name.startswith(prefix))
            return {name.removeprefix(prefix): torch.tensor(arrays[name]) for name in named}

        try:
            if version == 1:
                metadata["network"] = with_settings(metadata["network"])
            elif CHECKSUM not in stored:
                raise ValueError("its checksum is missing")
            config = NetworkConfig.model_validate(metadata["network"])
            tokenizer = Tokenizer.from_bytes(arrays["tokenizer"].tobytes())
            loaded = cls(tokenizer, BiLM(config), Heads(config), History(**metadata["history"]))
            loaded.network.load_state_dict(part("network."))
            loaded.heads.load_state_dict(part("heads."))
        except Exception as error:  # version 1 has no checksum, and tokenizers raises `Exception`
            raise DamagedFileError(path, str(error).partition("\n")[0]) from error
        for key, value in part("optimizer.").items():
            parameter, _, name = key.rpartition(".")
            loaded.optimizer.setdefault(parameter, {})[name] = value
        return loaded
