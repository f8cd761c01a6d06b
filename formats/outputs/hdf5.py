"""HDF5, laid out as `allennlp elmo` wrote it: one dataset per row, and `sentence_to_index`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from koelmo.formats.outputs.layout import DATA, Chunk, Writer
from koelmo.formats.outputs.undoable import UndoableFile, undo_to

_SENTENCES = "sentences"


class Hdf5Writer(Writer):
    files = (DATA, _SENTENCES)

    def restore(self, sizes: dict[str, int]) -> None:
        undo_to(self.folder / DATA, sizes.get(DATA, 0))
        super().restore(sizes)

    def append(self, chunk: Chunk) -> None:
        assert self.layout.vectors
        dtype = self.layout.vectors.dtype
        with self._opened() as file:
            for row, vectors in zip(chunk.rows, chunk.vectors, strict=True):
                file.create_dataset(str(row), data=vectors.astype(dtype, copy=False))
        entries = (
            f',{json.dumps(text.strip(), ensure_ascii=False)}:"{row}"'
            for row, text in zip(chunk.rows, chunk.texts, strict=True)
        )
        self._add(_SENTENCES, "".join(entries).encode())

    def finish(self) -> Path:
        # A repeated sentence is listed each time. JSON readers keep its last row, as allennlp did.
        index = b"{%b}" % (self.folder / _SENTENCES).read_bytes()[1:]
        with self._opened() as file:
            file.create_dataset("sentence_to_index", (1,), h5py.string_dtype())[0] = index
            file.attrs["koelmo"] = json.dumps(self.layout.about)
        return super().finish()

    @contextmanager
    def _opened(self) -> Iterator[h5py.File]:
        mode = "r+" if self.sizes()[DATA] else "w"
        with UndoableFile(self.folder / DATA) as stream:
            # HDF5's oldest file layout rewrites all the datasets' names whenever one is added.
            with h5py.File(stream, mode, libver=("v108", "v110")) as file:
                yield file
            stream.commit()
