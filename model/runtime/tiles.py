"""Cuts long texts into overlapping tiles, which the joint layer runs side by side as one batch.

The joint layer's cost grows with the square of a run's length. It reads only `reach` steps to each
side, so tiles that overlap by that much give exact results.
"""

import math

import numpy as np

from koelmo.model.arrays import Ids

_MAX_STRIDE = 256


class Tiles:
    """Maps a (time, batch) grid to a (length, count * batch) one, and back.

    A cell is a position in a flattened grid.
    """

    def __init__(self, time: int, batch: int, reach: int) -> None:
        self._time, self._batch, self._reach = time, batch, reach
        inner = max(time - 2 * reach, 1)
        self.count = math.ceil(inner / _MAX_STRIDE)
        self._stride = math.ceil(inner / self.count)
        self._length = min(self._stride + 2 * reach, time)

    def sources(self) -> Ids:
        """(length, count * batch): the grid's cell for each of the tiles', or -1 past its end."""
        steps = np.arange(self._length)[:, None] + self._stride * np.arange(self.count)
        cells = self._cells(steps).reshape(self._length, -1)
        return np.where(cells < self._time * self._batch, cells, -1)

    def results(self, wanted: range) -> Ids:
        """(wanted, batch): for each of those steps, the cell of a tile that holds its context."""
        steps = np.arange(wanted.start, wanted.stop)
        tile = np.clip((steps - self._reach) // self._stride, 0, self.count - 1)
        return self._cells((steps - tile * self._stride) * self.count + tile)

    def _cells(self, rows: Ids) -> Ids:
        return rows[..., None] * self._batch + np.arange(self._batch)
