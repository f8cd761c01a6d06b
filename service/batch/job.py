"""`koelmo embed` from end to end. The output takes its name only once it is whole."""

import json
import logging
import shutil
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from koelmo.formats.atomic import write_atomically
from koelmo.formats.outputs.layout import FORMAT_VERSION, Layout
from koelmo.model.folder import Manifest, ModelFolder
from koelmo.service.batch.finished import PARTS, recorded_job, sidecar
from koelmo.service.batch.journal import Journal, check_same_job, clear, remove, work_folder
from koelmo.service.batch.local_engine import run_locally
from koelmo.service.batch.progress import Progress
from koelmo.service.batch.ray_engine import run_on_ray
from koelmo.service.batch.request import STANDARD_INPUT, JobError, Request
from koelmo.service.batch.source import InputSummary, Source
from koelmo.service.batch.work import block_cost

logger = logging.getLogger(__name__)


def run_job(request: Request) -> InputSummary:
    request.check()
    manifest = ModelFolder(request.model).manifest
    try:
        request.options.shape(manifest, 1)
    except ValueError as error:
        raise JobError(f"--{error}") from None
    _check_output(request)

    with work_folder(request.output) as folder:
        journal = None if request.overwrite and not request.resume else Journal.found_in(folder)
        if journal and not request.resume:
            raise JobError(f"{folder} holds an unfinished job. Pass --resume, or --overwrite.")
        source = Source(request, path := _input(request, folder))
        job = _describe(request, manifest, source)
        if journal:
            check_same_job(journal.job, job, request.output)
        if request.resume and _is_complete(request, job, journal):
            logger.info("%s is already complete", request.output)
            return source.summary()
        summary = source.summary()
        if not journal:
            clear(folder, spare=path)
            journal = Journal(job=job, replaces=request.overwrite)
            journal.save(folder)

        try:
            finished = _embed(request, manifest, source, summary, journal, folder)
        except OSError as error:
            raise JobError(
                f"{request.output} cannot be written: {error.strerror or error}. "
                "What is done is kept, and --resume goes on from it."
            ) from error
        if request.format == "npy":
            remove(request.output)  # an old array must never stand under the new record
            write_atomically(sidecar(request.output), json.dumps(job, indent=2).encode())
        if finished.is_dir() or request.output.is_dir():
            remove(request.output)
        finished.replace(request.output)
    return summary


def _embed(
    request: Request,
    manifest: Manifest,
    source: Source,
    summary: InputSummary,
    journal: Journal,
    folder: Path,
) -> Path:
    *layers, _, dim = request.options.shape(manifest, 1)
    layout = Layout(
        about=journal.job,
        rows=summary.rows,
        layers=layers[0] if layers else None,
        dim=dim,
        dtype=request.dtype,
        pooled=request.pooling is not None,
        kept=summary.kept,
        reports_errors=request.on_error == "skip",
    )
    blocks = source.blocks(block_cost(manifest), journal.rows)
    with closing(Progress(summary, journal.rows, journal.cost, folder)) as progress:
        if request.cluster:
            return run_on_ray(request, blocks, layout, folder, progress)
        return run_locally(request, blocks, layout, journal, folder, progress)


def _check_output(request: Request) -> None:
    output = request.output
    if request.input != STANDARD_INPUT and output.resolve().is_relative_to(request.input.resolve()):
        raise JobError(f"{output} is the input, or inside it. Name another output.")
    if output.is_dir() and not all(path.match(PARTS) for path in output.iterdir()):
        raise JobError(f"{output} is a folder with other files in it. Name another output.")
    if output.exists() and not (request.overwrite or request.resume):
        raise JobError(f"{output} exists. Pass --overwrite to replace it.")


def _input(request: Request, folder: Path) -> Path:
    if request.input != STANDARD_INPUT:
        return request.input
    with (path := folder / "standard-input").open("wb") as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    return path


def _describe(request: Request, manifest: Manifest, source: Source) -> dict[str, Any]:
    reading = {"column": request.column, "keep": list(request.keep), "on_error": request.on_error}
    return {
        "format_version": FORMAT_VERSION,
        "model": manifest.id,
        "input": source.fingerprint(),
        "engine": "ray" if request.cluster else "local",
        "options": request.vector_options() | reading | asdict(request.reading),
    }


def _is_complete(request: Request, job: dict[str, Any], journal: Journal | None) -> bool:
    if not request.output.exists():
        return False
    recorded = recorded_job(request.output, request.format)
    if recorded != job and not (request.overwrite or (journal and journal.replaces)):
        check_same_job(recorded or job, job, request.output)
        raise JobError(f"{request.output} exists. Pass --overwrite to replace it.")
    return recorded == job
