"""One block of rows to its vectors. Both engines do this."""

from dataclasses import replace
from itertools import groupby

from koelmo.formats.outputs.layout import Chunk
from koelmo.model import Embedder, Embedding
from koelmo.model.folder import Manifest
from koelmo.service.batch.request import Request
from koelmo.service.batch.source import RowBlock

_MAX_CHARACTERS = 32_000
_WEIGHTS_AT_FULL_SIZE = 256 * 256  # width times hidden


def block_cost(manifest: Manifest) -> int:
    """In characters: what a slow CPU embeds in about a second."""
    size = manifest.network.width * manifest.network.hidden
    return int(_MAX_CHARACTERS * min(1, 2 * _WEIGHTS_AT_FULL_SIZE / size))


def embedded(block: RowBlock, embedder: Embedder, request: Request) -> Chunk:
    kept = [list(column) for column in zip(*block.kept, strict=True)]
    chunk = Chunk(block.first_row, block.texts, kept, block.errors, [], [], [])
    options = vars(request.options)
    if request.pooling:
        pooled = embedder.embed_pooled(block.texts, pooling=request.pooling, **options)
        return replace(chunk, vectors=list(pooled))

    results: list[Embedding] = []
    rows = zip(block.texts, block.tokens, strict=True)
    for is_split, run in groupby(rows, lambda row: row[1] is not None):
        texts, tokens = zip(*run, strict=True)
        results += (
            embedder.embed_tokens(tokens, **options)
            if is_split
            else embedder.embed(texts, **options)
        )
    return replace(
        chunk,
        tokens=[result.tokens for result in results],
        offsets=[result.offsets for result in results],
        vectors=[result.vectors for result in results],
    )
