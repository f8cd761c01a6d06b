"""The work of `koelmo embed`: vectors for each row."""

from collections.abc import Callable
from copy import copy
from dataclasses import asdict, replace
from functools import partial
from itertools import groupby
from typing import Any, Self

from koelmo.formats.outputs.layout import Chunk, VectorShape
from koelmo.model import Embedder, Embedding
from koelmo.model.config import Pooling, Precision
from koelmo.model.folder import ModelCopy, ModelFolder
from koelmo.model.options import Options
from koelmo.model.runtime.device import DeviceChoice
from koelmo.service.batch.request import JobError, OutputFormat, Request
from koelmo.service.batch.source import RowBlock
from koelmo.service.batch.work import Work

_OWN_COLUMNS = ("row", "tokens", "offsets", "vectors", "error", "koelmo")
# A network's width times its hidden size. A larger network is slower, so it gets smaller blocks.
_LARGEST_SIZE_WITH_FULL_BLOCKS = 2 * 256 * 256


class VectorWork(Work):
    activity = "Embedding"
    advice_to_shrink_output = (
        " --dtype float16 halves the output, and --pooling mean shrinks it far more."
    )

    def __init__(
        self,
        model: ModelFolder,
        options: Options,
        pooling: Pooling | None,
        dtype: str,
        precision: Precision,
    ) -> None:
        self._model, self._options, self._pooling = model, options, pooling
        self._dtype, self._precision = dtype, precision
        try:
            *layers, _, dim = options.shape(model.manifest, 1)
        except ValueError as error:
            raise JobError(f"--{error}") from None
        self.vectors = VectorShape(layers[0] if layers else None, dim, dtype, pooling is not None)
        self.can_use_gpu = precision == "float32"
        size = model.manifest.network.width * model.manifest.network.hidden
        self.characters_per_block = int(
            self.characters_per_block * min(1, _LARGEST_SIZE_WITH_FULL_BLOCKS / size)
        )

    def output_format(self, request: Request) -> OutputFormat:
        kind = request.checked_format(("parquet", "jsonl", "npy", "hdf5"))
        if kind == "npy" and not self._pooling:
            raise JobError(
                "A .npy file holds one vector per row. Pass --pooling mean, or write Parquet."
            )
        if request.keep and kind in ("npy", "hdf5"):
            raise JobError(f"--keep: {kind} has no place for columns. Write Parquet or JSON Lines.")
        return kind

    def identity(self) -> dict[str, Any]:
        return {"model": self._model.manifest.id}

    def options(self) -> dict[str, Any]:
        more = {"pooling": self._pooling, "dtype": self._dtype, "precision": self._precision}
        return asdict(self._options) | more

    def kept_column_name(self, name: str) -> str:
        if name in _OWN_COLUMNS:
            raise JobError(f"--keep {name}: the output has a column of that name already")
        return name

    def start(self, device: DeviceChoice, threads: int | None) -> Callable[[RowBlock], Chunk]:
        return partial(self._embed, Embedder(self._model, device, threads, self._precision))

    def portable(self) -> Self:
        portable = copy(self)
        portable._model = ModelCopy(self._model)
        return portable

    def _embed(self, embedder: Embedder, block: RowBlock) -> Chunk:
        chunk = Chunk(block.rows, block.texts, block.kept, block.errors)
        options = vars(self._options)
        if self._pooling:
            pooled = embedder.embed_pooled(block.texts, pooling=self._pooling, **options)
            return replace(chunk, vectors=list(pooled))

        results: list[Embedding] = []
        rows = zip(block.texts, block.tokens, strict=True)
        for has_own_tokens, run in groupby(rows, lambda row: row[1] is not None):
            texts, tokens = zip(*run, strict=True)
            results += (
                embedder.embed_tokens(tokens, **options)
                if has_own_tokens
                else embedder.embed(texts, **options)
            )
        return replace(
            chunk,
            tokens=[result.tokens for result in results],
            offsets=[result.offsets for result in results],
            vectors=[result.vectors for result in results],
        )
