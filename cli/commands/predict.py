"""The commands that run a task in the batch job: each `predict`, and `senses tag`."""

from collections.abc import Callable
from typing import Annotated

import typer
from typer import Argument, Option

from koelmo import downstream
from koelmo.cli import flags
from koelmo.cli.job_flags import Input, JobFlags, run_and_report
from koelmo.downstream.saved import Kind
from koelmo.downstream.task import Task, load_task
from koelmo.service.batch.request import STANDARD_STREAM, Request

Output = Annotated[
    str | None,
    Argument(
        metavar="OUTPUT",
        help="A .parquet, .jsonl, .csv or .xlsx file, or s3://. By default, rows are printed.",
    ),
]
MinConfidence = Annotated[
    float, Option(help="From 0 to 1. Whatever is less certain than this gets no label.")
]
Only = Annotated[
    list[str] | None,
    Option(metavar="LABEL", help="Keep only the rows with this label. Repeat it for several."),
]


def add_predict_command(commands: typer.Typer, kind: Kind) -> None:
    @commands.command()
    @flags.grouped
    def predict(
        task: flags.Task,
        source: Input,
        output: Output = None,
        min_confidence: MinConfidence = 0.0,
        only: Only = None,
        *,
        job: JobFlags,
    ) -> None:
        """Run a saved task on a file or a folder of texts."""
        request = job.as_request(source, output or STANDARD_STREAM)
        _run(lambda: load_task(task, kind, job.precision), request, min_confidence, only)


def add_tag_command(commands: typer.Typer) -> None:
    @commands.command()
    @flags.grouped
    def tag(
        source: Input,
        output: Output = None,
        glossary: flags.Glossary = None,
        table: flags.SenseTable = None,
        grammar: Annotated[
            bool, Option("--grammar", help="Tag particles and endings too.")
        ] = False,
        min_confidence: MinConfidence = 0.0,
        only: Annotated[
            list[str] | None,
            Option(metavar="SENSE", help="Keep only the rows with this entry id or hanja."),
        ] = None,
        per_word: Annotated[
            bool, Option("--per-word", help="Write one plain row for each word, for a pivot table.")
        ] = False,
        *,
        job: JobFlags,
    ) -> None:
        """Name the dictionary entry and definition of each word in a file or a folder of texts."""

        def load() -> Task:
            return downstream.SenseTagger.load(
                table,
                glossary=glossary,
                grammar=grammar,
                device=job.device,
                threads=job.threads,
                precision=job.precision,
            )

        request = job.as_request(source, output or STANDARD_STREAM)
        _run(load, request, min_confidence, only, per_word=per_word)


def _run(
    load: Callable[[], Task],
    request: Request,
    min_confidence: float,
    only: list[str] | None,
    *,
    per_word: bool = False,
) -> None:
    from koelmo.service.batch.job import print_job
    from koelmo.service.batch.predictions import PredictionWork
    from koelmo.service.batch.word_rows import WordRowsWork

    prints = request.output == STANDARD_STREAM
    if prints and (request.resume or request.overwrite or request.cluster):
        raise typer.BadParameter("--resume, --overwrite and --engine ray need an OUTPUT")
    if not 0 <= min_confidence <= 1:
        raise typer.BadParameter("it must be from 0 to 1", param_hint="--min-confidence")
    work = (WordRowsWork if per_word else PredictionWork)(load(), min_confidence, only or ())
    if prints:
        print_job(request, work)
    else:
        run_and_report(request, work)
