"""The job on this machine: a thread writes one chunk while the next is computed."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from koelmo.formats.outputs.csv import CsvWriter
from koelmo.formats.outputs.hdf5 import Hdf5Writer
from koelmo.formats.outputs.jsonl import JsonLinesWriter
from koelmo.formats.outputs.layout import DATA, Chunk, Writer
from koelmo.formats.outputs.npy import NpyWriter
from koelmo.formats.outputs.parquet import ParquetWriter
from koelmo.formats.outputs.xlsx import XlsxWriter
from koelmo.service.batch.engines.job_plan import Plan, Written
from koelmo.service.batch.journal import read_differently
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.request import OutputFormat
from koelmo.service.batch.source import RowBlock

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
    writer, journal = _restored_writer(plan), plan.journal

    def write(block: RowBlock, chunk: Chunk) -> None:
        size_before = journal.sizes.get(DATA, 0)
        if chunk.rows:
            writer.append(chunk)
        journal.rows += len(block.rows)
        journal.rows_dropped += len(block.rows) - len(chunk.rows)
        journal.rows_failed += chunk.failed
        journal.cost += block.cost
        journal.sizes = writer.sizes()
        journal.save(plan.folder)
        progress.advance(len(block.rows), block.cost, journal.sizes[DATA] - size_before)

    with (
        closing(Progress(plan.work, plan.summary, plan.folder)) as progress,
        ThreadPoolExecutor(1, "koelmo-writer") as writing,
    ):
        last_write: Future[None] = writing.submit(lambda: None)
        for block in plan.source.blocks(plan.summary):
            chunk = compute(block)
            last_write.result()
            last_write = writing.submit(write, block, chunk)
        last_write.result()
    return Written(writer.finish(), journal.rows - journal.rows_dropped)


def _restored_writer(plan: Plan) -> Writer:
    writer = _WRITERS[plan.format](plan.folder, plan.layout)
    writer.restore(plan.journal.sizes)
    if not writer.matches_layout():
        raise read_differently(plan.request.output)
    return writer
