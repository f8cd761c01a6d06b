"""The array operations between the model's graphs: in numpy, or on the device.

On the device, most are a gather of rows, so only row numbers are uploaded. These graphs come with
the package and not with a model, so they serve every model folder.
"""

import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from koelmo.model.arrays import Floats, Ids
from koelmo.model.runtime.device_array import Value
from koelmo.model.runtime.session import Session

# `recipes/graphs.py` writes these two.
GATHER_GRAPH = Path(__file__).with_name("gather.onnx")
POOLING_GRAPH = Path(__file__).with_name("pooling.onnx")


class HostOperations:
    def zeros(self, *shape: int) -> Value:
        return np.zeros(shape, np.float32)

    def gather(self, table: Value, rows: Ids) -> Value:
        """`table[rows]`, for a table of two axes."""
        return table.take(rows, axis=0)

    def copy(self, source: Value, into: Value) -> None:
        into[:] = source

    def concatenate(self, parts: Sequence[Value]) -> Value:
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def kept(self, value: Value) -> Value:
        """A copy to hold for long, whose memory goes back to the system when it is freed.

        onnxruntime and malloc would both hold on to it, on top of the result that replaces it.
        """
        copy = np.frombuffer(mmap.mmap(-1, value.nbytes), np.float32).reshape(value.shape)
        copy[:] = value
        return copy

    def pooled(self, y: Value, real: NDArray[np.bool_], wanted: set[str]) -> dict[str, Value]:
        """The "mean" and "max" of (time, batch, width) over the `real` steps, where `wanted`."""
        pooled: dict[str, Floats] = {}
        if "mean" in wanted:
            counted = real.astype(np.float32)
            pooled["mean"] = np.einsum("tb,tbw->bw", counted, y) / counted.sum(0)[:, None]
        if "max" in wanted:
            pooled["max"] = y.max(0, initial=-np.inf, where=real[..., None])
        return pooled


class DeviceOperations:
    """The methods of `HostOperations`, on `DeviceArray`s."""

    def __init__(self, gather: Session, pooling: Session) -> None:
        self._gather, self._pooling = gather, pooling

    def zeros(self, *shape: int) -> Value:
        return self.gather(np.zeros((1, shape[-1]), np.float32), np.zeros(shape[:-1], np.int64))

    def gather(self, table: Value, rows: Ids) -> Value:
        [gathered] = self._gather.run(table=table, rows=rows.reshape(-1))
        return gathered.reshape(*rows.shape, -1)

    def copy(self, source: Value, into: Value) -> None:
        rows = np.arange(len(source))
        self._gather.run_into(
            into.reshape(len(into), -1), table=source.reshape(len(rows), -1), rows=rows
        )

    def concatenate(self, parts: Sequence[Value]) -> Value:
        if len(parts) == 1:
            return parts[0]
        whole, start = self.zeros(sum(map(len, parts)), *parts[0].shape[1:]), 0
        for part in parts:
            self.copy(part, whole[start : start + len(part)])
            start += len(part)
        return whole

    def kept(self, value: Value) -> Value:
        return value

    def pooled(self, y: Value, real: NDArray[np.bool_], wanted: set[str]) -> dict[str, Value]:
        shares = (real / real.sum(0)).astype(np.float32)[..., None]
        mean, largest = self._pooling.run(y=y, shares=shares)
        return {"mean": mean.reshape(*y.shape[1:]), "max": largest.reshape(*y.shape[1:])}


Operations = HostOperations | DeviceOperations
