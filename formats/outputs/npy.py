"""numpy's .npy, for pooled vectors. Its header has no room for more than the shape."""

import io

import numpy as np
from numpy.lib import format as npy

from koelmo.formats.outputs.layout import DATA, Chunk, Writer


class NpyWriter(Writer):
    def restore(self, sizes: dict[str, int]) -> None:
        super().restore(sizes)
        if not self.sizes()[DATA]:
            layout = self.layout
            shape = (layout.rows, *([layout.layers] if layout.layers else []), layout.dim)
            about = {"descr": np.dtype(layout.dtype).str, "fortran_order": False, "shape": shape}
            npy.write_array_header_1_0(header := io.BytesIO(), about)
            self._add(DATA, header.getvalue())

    def append(self, chunk: Chunk) -> None:
        self._add(DATA, np.array(chunk.vectors, self.layout.dtype).tobytes())
