"""What a job on Ray costs its driver. The actors read and write every row, but run no model."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import SCRATCH, parser, peak_megabytes, print_markdown, unseen_sentences
from koelmo.formats.outputs.layout import Chunk
from koelmo.service.batch.job import run_job
from koelmo.service.batch.request import Cluster, OutputFormat, Request
from koelmo.service.batch.source import RowBlock
from koelmo.service.batch.work import Work

ROWS_PER_GROUP = 100_000


class NoWork(Work):
    activity = "Copying"

    def output_format(self, request: Request) -> OutputFormat:
        return "parquet"

    def identity(self) -> dict[str, Any]:
        return {}

    def options(self) -> dict[str, Any]:
        return {}

    def kept_column_name(self, name: str) -> str:
        return name

    def start(self, device: str, threads: int | None) -> Callable[[RowBlock], Chunk]:
        return lambda block: Chunk(block.rows, block.texts, block.kept, block.errors)


def cost_of_driver(source: Path) -> tuple[float, float]:
    """CPU seconds and peak MB. It runs in a new process."""
    request = Request(source, SCRATCH / "parts", device="cpu", cluster=Cluster(), overwrite=True)
    run_job(request, NoWork())
    return time.process_time(), peak_megabytes("self")


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    given, rows = flags.parse_args(), []
    sentences = unseen_sentences(given.data)
    for count in given.rows:
        texts = [f"{sentences[row % len(sentences)]} {row}" for row in range(count)]
        pq.write_table(pa.table({"text": texts}), SCRATCH / "in.parquet", ROWS_PER_GROUP)
        (SCRATCH / "in.txt").write_text("\n".join(texts), "utf-8")
        for name in ("in.parquet", "in.txt"):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds, peak = fresh.submit(cost_of_driver, SCRATCH / name).result()
            rows.append([name, f"{count:,}", seconds, f"{peak:.0f}"])
    print_markdown(["Input", "Rows", "The driver's CPU seconds", "Its peak MB"], rows)


if __name__ == "__main__":
    import_module("benchmarks.driver").main()  # the actors must find `NoWork` under that name
