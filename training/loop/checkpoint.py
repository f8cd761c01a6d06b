"""A run's whole state in one safetensors file: no pickle, and enough to export from."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import safetensors
import safetensors.torch
import torch
from pydantic import BaseModel
from torch import Tensor

from koelmo.formats.atomic import write_atomically
from koelmo.model.config import VERSION_1_SETTINGS, NetworkConfig
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.heads import Heads
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.data.sampling import Position
from koelmo.training.data.sources import SourceRecord
from koelmo.training.errors import TrainingError
from koelmo.training.recipe import Budget, Recipe

FORMAT_VERSION = 2


class Progress(BaseModel):
    position: Position = Position()
    steps: int = 0
    tokens: int = 0
    epochs: float = 0.0
    seconds: float = 0.0
    perplexity: tuple[float, float] | None = None  # held out: forward, backward


class History(BaseModel):
    """How the weights were trained: the recipe, the corpus and the progress so far."""

    preset: str | None
    recipe: Recipe
    corpus: list[SourceRecord]
    budget: Budget
    started_from: str | None = None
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
        # Copied, because cuDNN keeps a cell's weights in one buffer and safetensors refuses that.
        tensors = {name: value.to("cpu", copy=True) for name, value in tensors.items()}
        write_atomically(path, safetensors.torch.save(tensors, {"koelmo": json.dumps(metadata)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        metadata, tensors = _read(path)

        def with_prefix(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        config = NetworkConfig.model_validate(metadata["network"])
        tokenizer = Tokenizer.from_bytes(tensors["tokenizer"].numpy().tobytes())
        loaded = cls(tokenizer, BiLM(config), Heads(config), History(**metadata["history"]))
        loaded.network.load_state_dict(with_prefix("network."))
        loaded.heads.load_state_dict(with_prefix("heads."))
        for key, value in with_prefix("optimizer.").items():
            parameter, _, name = key.rpartition(".")
            loaded.optimizer.setdefault(parameter, {})[name] = value.clone()
        return loaded


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = json.loads(file.metadata()["koelmo"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise TrainingError(f"{path} is not a whole koelmo checkpoint ({error})") from error
    if metadata["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise TrainingError(
            f"{path} has format version {metadata['format_version']}, and this koelmo reads up to "
            f"version {FORMAT_VERSION}. Upgrade koelmo."
        )
    if metadata["format_version"] == 1:
        metadata["network"] |= VERSION_1_SETTINGS
    return metadata, tensors
