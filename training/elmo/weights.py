"""bilm-tf's `weights.hdf5` as a torch network. Its matrices are (inputs, outputs)."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import torch
from torch import Tensor

from koelmo.model.config import DIRECTIONS, ElmoConfig
from koelmo.model.network.elmo import OriginalElmo
from koelmo.model.text.elmo_tokenizer import SYMBOL_COUNT
from koelmo.training.errors import TrainingError

_NETWORK_GROUPS = ("CNN", "RNN_")


def read_network(path: Path, config: ElmoConfig) -> OriginalElmo:
    if not path.is_file():
        raise TrainingError(f"{path}: no such file")
    try:
        with h5py.File(path, "r") as file:
            datasets = _Datasets(path, file)
            # bilm-tf leaves the projection out where the sizes already agree.
            if config.filters == config.width and not datasets.has("CNN_proj/W_proj"):
                config = config.model_copy(update={"projected": False})
            state = dict([*_encoder(datasets, config), *_stacks(datasets, config)])
            datasets.check_none_left()
    except (OSError, RuntimeError, KeyError) as error:
        raise TrainingError(f"{path} is cut off, damaged or not an HDF5 file: {error}") from None
    with torch.device("meta"):
        network = OriginalElmo(config)
    network.load_state_dict(state, assign=True)
    network.read_boundaries()
    return network.eval()


class _Datasets:
    def __init__(self, path: Path, file: h5py.File) -> None:
        self._path, self._file = path, file
        names: list[str] = []
        file.visit(names.append)
        self._unread = {name for name in names if isinstance(file[name], h5py.Dataset)}

    def has(self, name: str) -> bool:
        return name in self._unread

    def read(self, name: str, *shape: int) -> Tensor:
        if not self.has(name):
            raise TrainingError(f"{self._path}: the dataset {name} is missing")
        self._unread.remove(name)
        dataset = self._file[name]
        if dataset.shape != shape:
            raise TrainingError(
                f"{self._path}: the dataset {name} has shape {dataset.shape}, "
                f"but the options make it {shape}"
            )
        if dataset.dtype.kind != "f" or not np.isfinite(array := dataset[()]).all():
            raise TrainingError(f"{self._path}: the dataset {name} holds NaN or other non-numbers")
        return torch.from_numpy(array.astype(np.float32, copy=False))

    def check_none_left(self) -> None:
        """Options with too few layers or filters would otherwise give wrong vectors silently."""
        if unused := sorted(name for name in self._unread if name.startswith(_NETWORK_GROUPS)):
            raise TrainingError(
                f"{self._path}: the options have no place for the dataset {unused[0]}"
            )


def _encoder(datasets: _Datasets, config: ElmoConfig) -> Iterator[tuple[str, Tensor]]:
    def linear(module: str, group: str, suffix: str, outputs: int) -> Iterator[tuple[str, Tensor]]:
        matrix = datasets.read(f"{group}/W_{suffix}", config.filters, outputs)
        yield f"encoder.{module}.weight", matrix.T.contiguous()
        yield f"encoder.{module}.bias", datasets.read(f"{group}/b_{suffix}", outputs)

    yield "encoder.symbols.weight", datasets.read("char_embed", SYMBOL_COUNT, config.symbol_dim)
    for k, (width, count) in enumerate(config.convolutions):
        kernel = datasets.read(f"CNN/W_cnn_{k}", 1, width, config.symbol_dim, count)
        yield f"encoder.convolutions.{k}.weight", kernel[0].permute(2, 1, 0).contiguous()
        yield f"encoder.convolutions.{k}.bias", datasets.read(f"CNN/b_cnn_{k}", count)
    for k in range(config.highways):
        # Despite its name, `carry` weights the transformed value.
        yield from linear(f"highways.{k}.gate", f"CNN_high_{k}", "carry", config.filters)
        yield from linear(f"highways.{k}.transform", f"CNN_high_{k}", "transform", config.filters)
    if config.projected:
        yield from linear("projection", "CNN_proj", "proj", config.width)


def _stacks(datasets: _Datasets, config: ElmoConfig) -> Iterator[tuple[str, Tensor]]:
    width, hidden = config.width, config.hidden
    for number, direction in enumerate(DIRECTIONS):
        for layer in range(config.depth):
            group = f"RNN_{number}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
            if config.depth == 1 and datasets.has(f"RNN_{number}/RNN/LSTMCell/W_0"):
                group = f"RNN_{number}/RNN/LSTMCell"  # bilm-tf does not wrap a single cell
            module = f"{direction}_stack.layers.{layer}"
            yield f"{module}.start_cell", torch.zeros(1, hidden)
            yield f"{module}.start_output", torch.zeros(1, width)
            both = datasets.read(f"{group}/W_0", 2 * width, 4 * hidden)
            yield f"{module}.from_input.weight", both[:width].T.contiguous()
            yield f"{module}.from_output.weight", both[width:].T.contiguous()
            yield f"{module}.from_input.bias", datasets.read(f"{group}/B", 4 * hidden)
            projection = datasets.read(f"{group}/W_P_0", hidden, width)
            yield f"{module}.projection.weight", projection.T.contiguous()
