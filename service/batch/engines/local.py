"""The job on this machine: a thread writes one chunk while the next is computed."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from koelmo.formats.outputs.csv import CsvWriter
from koelmo.formats.outputs.hdf5 import Hdf5Writer
from koelmo.formats.outputs.jsonl import JsonLinesWriter
from koelmo.formats.outputs.layout import DATA, Chunk, Writer
from koelmo.formats.outputs.npy import NpyWriter
from koelmo.formats.outputs.parquet import ParquetWriter
from koelmo.formats.outputs.xlsx import XlsxWriter
from koelmo.service.batch.engines.job_plan import Plan, Written
from koelmo.service.batch.engines.parts import Parts
from koelmo.service.batch.journal import read_differently
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.request import OutputFormat
from koelmo.service.batch.source import InputSummary, RowBlock

_WRITERS: dict[OutputFormat, type[Writer]] = {
    "parquet": ParquetWriter,
    "jsonl": JsonLinesWriter,
    "npy": NpyWriter,
    "hdf5": Hdf5Writer,
    "csv": CsvWriter,
    "xlsx": XlsxWriter,
}


def run_locally(plan: Plan) -> Written:
    compute = plan.work.start(plan.request.device, plan.request.threads)
    if isinstance(plan.folder, Path):
        return _write_file(plan, compute, plan.folder)
    parts = Parts.of(plan)

    def write(block: RowBlock, chunk: Chunk) -> int:
        size = parts.write(block.rows.start, chunk)
        plan.journal.add_failures(chunk.failed, plan.folder)
        return size

    _run(plan, compute, parts.work_left(plan), write)
    return parts.finish(plan)


def _write_file(plan: Plan, compute: Callable[[RowBlock], Chunk], folder: Path) -> Written:
    writer, journal = _WRITERS[plan.format](folder, plan.layout), plan.journal
    writer.restore(journal.sizes)
    if not writer.matches_layout():
        raise read_differently(plan.request.output)

    def write(block: RowBlock, chunk: Chunk) -> int:
        size_before = journal.sizes.get(DATA, 0)
        if chunk.rows:
            writer.append(chunk)
        journal.rows += len(block.rows)
        journal.rows_dropped += len(block.rows) - len(chunk.rows)
        journal.rows_failed += chunk.failed
        journal.cost += block.cost
        journal.sizes = writer.sizes()
        journal.save(folder)
        return journal.sizes[DATA] - size_before

    _run(plan, compute, plan.summary, write)
    return Written(writer.finish(), journal.rows - journal.rows_dropped)


def _run(
    plan: Plan,
    compute: Callable[[RowBlock], Chunk],
    left: InputSummary,
    write: Callable[[RowBlock, Chunk], int],
) -> None:
    """`write` returns how many bytes it wrote."""

    def finish(block: RowBlock, chunk: Chunk) -> None:
        progress.advance(len(block.rows), block.cost, write(block, chunk))

    with (
        closing(Progress(plan.work, left, plan.folder)) as progress,
        ThreadPoolExecutor(1, "koelmo-writer") as writing,
    ):
        last_write: Future[None] = writing.submit(lambda: None)
        for block in plan.source.blocks(left.blocks_left):
            chunk = compute(block)
            last_write.result()
            last_write = writing.submit(finish, block, chunk)
        last_write.result()
