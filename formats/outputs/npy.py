"""numpy's .npy, for pooled vectors. Its header holds only their type and shape."""

import io

import numpy as np
from numpy.lib import format as npy

from koelmo.formats.outputs.layout import DATA, Chunk, Writer


class NpyWriter(Writer):
    def restore(self, sizes: dict[str, int]) -> None:
        super().restore(sizes)
        if not self.sizes()[DATA]:
            self._add(DATA, self._header())

    def matches_layout(self) -> bool:
        with (self.folder / DATA).open("rb") as stream:
            return stream.read(len(self._header())) == self._header()

    def append(self, chunk: Chunk) -> None:
        assert self.layout.vectors
        self._add(DATA, np.array(chunk.vectors, self.layout.vectors.dtype).tobytes())

    def _header(self) -> bytes:
        vectors = self.layout.vectors
        assert vectors
        shape = (self.layout.rows, *([vectors.layers] if vectors.layers else []), vectors.dim)
        about = {"descr": np.dtype(vectors.dtype).str, "fortran_order": False, "shape": shape}
        npy.write_array_header_1_0(header := io.BytesIO(), about)
        return header.getvalue()
