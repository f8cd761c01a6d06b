"""An array that stays on the device from one graph to the next."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime

from koelmo.model.arrays import Floats

Value = Any  # a numpy array, or a DeviceArray


@dataclass(frozen=True)
class DeviceArray:
    """A contiguous float32 view of an onnxruntime tensor. Slicing and reshaping copy nothing."""

    tensor: onnxruntime.OrtValue
    shape: tuple[int, ...]
    offset: int = 0  # in numbers, from the tensor's start

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def address(self) -> int:
        return int(self.tensor.data_ptr()) + 4 * self.offset

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "DeviceArray":
        """Consecutive entries of the first axis."""
        kept, rest = range(len(self))[rows], self.shape[1:]
        offset = self.offset + kept.start * math.prod(rest)
        return DeviceArray(self.tensor, (len(kept), *rest), offset)

    def reshape(self, *shape: int) -> "DeviceArray":
        # numpy works out a -1, and refuses a shape that would reach outside this array.
        checked = np.broadcast_to(0, self.size).reshape(shape).shape
        return DeviceArray(self.tensor, checked, self.offset)


def on_host(value: Value) -> Floats:
    """Downloads the whole tensor behind a view."""
    if isinstance(value, DeviceArray):
        numbers = value.tensor.numpy().reshape(-1)
        value = numbers[value.offset : value.offset + value.size].reshape(value.shape)
    array: Floats = value
    return array
