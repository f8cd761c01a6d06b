"""The batch job from end to end. The output is moved to its final path only once it is complete."""

import logging
import os
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from koelmo.formats.outputs import xlsx
from koelmo.formats.outputs.jsonl import as_lines
from koelmo.formats.outputs.layout import FORMAT_VERSION, Layout
from koelmo.formats.s3 import Location, S3Path
from koelmo.service.batch.engines.job_plan import Plan
from koelmo.service.batch.engines.local import run_locally
from koelmo.service.batch.engines.ray_cluster import connected, nodes_can_read
from koelmo.service.batch.engines.ray_data import run_on_ray, scan_on_nodes
from koelmo.service.batch.finished import (
    MARKER,
    PART,
    holds_own_record,
    publish,
    read_sidecar,
    recorded_job,
    sidecar,
)
from koelmo.service.batch.journal import (
    Journal,
    check_same_job,
    clear,
    read_differently,
    work_folder,
)
from koelmo.service.batch.legacy.first_journal import stored_rows_match_input
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.request import STANDARD_STREAM, JobError, OutputFormat, Request
from koelmo.service.batch.source import InputSummary, Source
from koelmo.service.batch.work import Work

logger = logging.getLogger(__name__)

_MAX_FAULTS_LOGGED = 20


@dataclass(frozen=True)
class Outcome:
    rows: int  # in the input
    faults: int  # rows that could not be read, or that the work failed on
    rows_written: int | None  # None if the output was already complete


def run_job(request: Request, work: Work) -> Outcome:
    kind = work.output_format(request)
    _check_output(request, work, kind)
    try:
        with work_folder(request.output) as folder, ExitStack() as stack:
            return _run_in(folder, request, work, kind, stack)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise JobError(
            f"{request.output} cannot be written: {reason}. "
            "What is done is kept, and --resume continues from it."
        ) from error


def print_job(request: Request, work: Work) -> None:
    """Prints JSON Lines as each block is done. The input is checked before the first line."""
    with tempfile.TemporaryDirectory(prefix="koelmo-") as scratch:
        source = Source(request, work.characters_per_block, work.kept_column_name, Path(scratch))
        most = _max_faults_logged(work, "jsonl")
        summary = source.summary([source.scan(0, most)], most)
        layout = _layout(request, work, summary, record={})
        compute, failed = work.start(request.device, request.threads), 0
        hidden = sys.stdout.isatty() or not sys.stderr.isatty()  # the lines show the progress
        with closing(Progress(work, summary, None, hidden=hidden)) as progress:
            for block in source.blocks(summary.blocks_left):
                failed += (chunk := compute(block)).failed
                sys.stdout.buffer.write(lines := as_lines(chunk, layout))
                sys.stdout.buffer.flush()
                progress.advance(len(block.rows), block.cost, len(lines))
        _check_some_succeeded(request, summary, failed)


def _run_in(
    folder: Location, request: Request, work: Work, kind: OutputFormat, stack: ExitStack
) -> Outcome:
    # What happens to an unfinished job in the folder:
    #   neither flag            it is left alone, and this job is refused
    #   --overwrite             it is discarded, without reading its journal
    #   --resume, or both       it is continued if it is the same job, or else this job is refused
    starts_again = request.overwrite and not request.resume
    journal = None if starts_again else Journal.found_in(folder)
    if journal and not request.resume:
        raise JobError(f"{folder} holds an unfinished job. Pass --resume, or --overwrite.")
    scratch = folder
    if not isinstance(scratch, Path) or isinstance(request.input, S3Path):
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="koelmo-")))
    source = Source(request, work.characters_per_block, work.kept_column_name, scratch)
    record = _describe(request, work, source)
    if journal:
        check_same_job(journal.job, record, request.output)
    is_complete = request.resume and _is_complete(request, work, kind, record, journal)
    most, is_split = _max_faults_logged(work, kind), False
    if request.cluster and source.is_parquet() and (journal is None or journal.is_split):
        ray = stack.enter_context(connected(request.cluster))
        is_split = nodes_can_read(ray, request, source.origins()) or journal is not None
    if is_split:
        summary = source.summary(scan_on_nodes(ray, source, most), most)
    else:
        summary = source.summary([source.scan(journal.rows if journal else 0, most)], most)
    if is_complete:
        logger.info("%s is already complete", request.output)
        return Outcome(summary.rows, summary.faults, None)

    layout = _layout(request, work, summary, record)
    if kind == "xlsx" and not work.drops_rows:
        xlsx.check_size(rows=summary.rows)
    if not journal:
        clear(folder)
        journal = Journal(
            job=record, replaces=request.overwrite, rows_digest=summary.digest, is_split=is_split
        )
        journal.save(folder)

    plan = Plan(request, work, source, summary, kind, layout, journal, folder)
    _check_resumable(plan)
    written = run_on_ray(plan) if request.cluster else run_locally(plan)
    _check_some_succeeded(request, summary, journal.rows_failed)
    source.check_unchanged(record["input"])
    if isinstance(folder, S3Path):  # if the copying is cut off, --resume may replace what it left
        journal.replaces = True
        journal.save(folder)
    publish(written.path, request.output, record if _needs_sidecar(work, kind) else None)
    return Outcome(summary.rows, summary.faults + journal.rows_failed, written.rows)


def _check_some_succeeded(request: Request, summary: InputSummary, failed: int) -> None:
    if failed and failed >= summary.texts:
        raise JobError(f"{request.input}: the task failed on every text")


def _max_faults_logged(work: Work, kind: OutputFormat) -> int | None:
    """None logs every bad row. A few are enough when the output's `error` column lists them all."""
    has_error_column = kind not in ("npy", "hdf5")
    return _MAX_FAULTS_LOGGED if has_error_column and not work.drops_rows else None


def _needs_sidecar(work: Work, kind: OutputFormat) -> bool:
    return not holds_own_record(kind, has_vectors=work.vectors is not None)


def _check_output(request: Request, work: Work, kind: OutputFormat) -> None:
    output = request.output
    if isinstance(output, S3Path):
        output.check_store()
    outer = (output.resolve(), *output.resolve().parents)
    if request.input != STANDARD_STREAM and request.input.resolve() in outer:
        raise JobError(f"{output} is the input, or inside it. Name another output.")
    names = (path.name for path in output.iterdir()) if output.is_dir() else ()
    if not all(PART.match(name) or name == MARKER for name in names):
        raise JobError(f"{output} is a folder with other files in it. Name another output.")
    if output.exists() and not (request.overwrite or request.resume):
        raise JobError(f"{output} exists. Pass --overwrite to replace it.")
    if _needs_sidecar(work, kind) and sidecar(output).exists() and not read_sidecar(output):
        raise JobError(
            f"{sidecar(output)} is where the job's record goes, and is not koelmo's. "
            "Move it, or name another output."
        )


def _describe(request: Request, work: Work, source: Source) -> dict[str, Any]:
    """The job's record: everything that decides its output."""
    reading = {"column": request.column, "keep": list(request.keep), "on_error": request.on_error}
    return {
        "format_version": FORMAT_VERSION,
        **work.identity(),
        "input": source.fingerprint(),
        "engine": "ray" if request.cluster else "local",
        "options": work.options() | reading | asdict(request.reading),
    }


def _layout(request: Request, work: Work, summary: InputSummary, record: dict[str, Any]) -> Layout:
    return Layout(
        about=record,
        rows=summary.rows,
        kept=summary.kept,
        results=work.result_columns(),
        vectors=work.vectors,
        reports_errors=request.on_error == "skip",
    )


def _is_complete(
    request: Request,
    work: Work,
    kind: OutputFormat,
    record: dict[str, Any],
    journal: Journal | None,
) -> bool:
    """Whether this same job already wrote the output. Raises if it may not replace another's."""
    if not request.output.exists():
        return False
    recorded = recorded_job(request.output, kind, has_vectors=work.vectors is not None)
    if recorded != record and not (request.overwrite or (journal and journal.replaces)):
        if recorded:  # another koelmo job wrote it, so the error can say what differs
            check_same_job(recorded, record, request.output)
        raise JobError(f"{request.output} exists. Pass --overwrite to replace it.")
    return recorded == record


def _check_resumable(plan: Plan) -> None:
    journal = plan.journal
    for name, size in journal.sizes.items():
        path = plan.folder / name
        assert isinstance(path, Path)  # a store's job has no growing files
        if not path.exists() or path.stat().st_size < size:
            raise JobError(f"{path} has lost data. --overwrite starts again.")
    # The input's bytes are unchanged, but another version of koelmo may have parsed them
    # differently. Version 0.1 recorded no digest, so its output is compared with the rows instead.
    if journal.rows_digest is None and stored_rows_match_input(plan):
        journal.rows_digest = plan.summary.digest
    if journal.rows_digest != plan.summary.digest:
        raise read_differently(plan.request.output)
