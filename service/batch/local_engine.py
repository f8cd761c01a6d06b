"""The job on this machine: a thread writes one chunk while the next is embedded."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from koelmo.formats.outputs.hdf5 import Hdf5Writer
from koelmo.formats.outputs.jsonl import JsonLinesWriter
from koelmo.formats.outputs.layout import DATA, Chunk, Layout, Writer
from koelmo.formats.outputs.npy import NpyWriter
from koelmo.formats.outputs.parquet import ParquetWriter
from koelmo.model import Embedder
from koelmo.service.batch.journal import Journal
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.request import JobError, OutputFormat, Request
from koelmo.service.batch.source import RowBlock
from koelmo.service.batch.work import embedded

_WRITERS: dict[OutputFormat, type[Writer]] = {
    "parquet": ParquetWriter,
    "jsonl": JsonLinesWriter,
    "npy": NpyWriter,
    "hdf5": Hdf5Writer,
}


def run_locally(
    request: Request,
    blocks: Iterable[RowBlock],
    layout: Layout,
    journal: Journal,
    folder: Path,
    progress: Progress,
) -> Path:
    """Returns the finished output, still in `folder`."""
    embedder = Embedder.load(
        request.model, request.device, request.threads, precision=request.precision
    )
    writer = _WRITERS[request.format](folder, layout)
    for name, size in journal.sizes.items():
        if not (folder / name).exists() or (folder / name).stat().st_size < size:
            raise JobError(f"{folder / name} has lost data. --overwrite starts again.")
    writer.restore(journal.sizes)

    def write(chunk: Chunk, cost: int) -> None:
        before = journal.sizes.get(DATA, 0)
        writer.append(chunk)
        journal.rows += len(chunk.texts)
        journal.cost += cost
        journal.sizes = writer.sizes()
        journal.save(folder)
        progress.advance(len(chunk.texts), cost, journal.sizes[DATA] - before)

    with ThreadPoolExecutor(1, "koelmo-writer") as writing:
        last: Future[None] = writing.submit(lambda: None)
        for block in blocks:
            chunk = embedded(block, embedder, request)
            last.result()
            last = writing.submit(write, chunk, block.cost)
        last.result()
    if journal.rows != layout.rows:
        raise JobError("the input changed while the job ran. --overwrite starts again.")
    writer.finish()
    return folder / DATA
