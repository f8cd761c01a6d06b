"""Prints a task's report and writes its HTML page, for every `fit` and `score` command."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from koelmo.cli import flags
from koelmo.cli.printing import print_table
from koelmo.downstream.reports import tables
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.page import html_page
from koelmo.downstream.reports.report import Report
from koelmo.formats.atomic import write_atomically
from koelmo.model.errors import TaskError
from koelmo.model.extras import MissingExtraError
from koelmo.model.store import check_can_create

logger = logging.getLogger(__name__)

ReportPage = Annotated[
    Path | None,
    Option("--report", help="Also write an HTML report with a learning curve to this file."),
]
Folds = Annotated[int, Option(min=0, help="The number of cross-validation folds. 0 skips scoring.")]
DEFAULT_FOLDS = 5

_ROWS, _CHARACTERS = 10, 40


def check_page(page: Path | None, *, overwrite: bool, folds: int = DEFAULT_FOLDS) -> None:
    """Refuses an unusable `--report` before any work."""
    if page is None:
        return
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise typer.BadParameter("it must name an .html file", param_hint="--report")
    if folds < 2:
        raise typer.BadParameter("a report needs two --folds or more", param_hint="--report")
    flags.check_unused(page, overwrite=overwrite)
    check_can_create(page.parent, TaskError)


def with_curve(report: Report, measure: Callable[[], LearningCurve | None]) -> Report:
    """A curve needs new fits. Where they cannot be made, the page says why and has the rest."""
    try:
        return replace(report, curve=measure())
    except (TaskError, MissingExtraError) as error:
        logger.warning("The report has no learning curve: %s", error)
        return replace(report, no_curve_reason=str(error))


def show(report: Report, page: Path | None, title: str) -> None:
    """Prints every table but the summary, which each command prints last."""
    if page:
        page.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(page, html_page(report, title).encode(errors="replace"))
        logger.info("Wrote the report to %s", page)
    for table in (
        tables.label_table(report),
        tables.confusion_table(report, _ROWS),
        tables.error_table(report, _ROWS, _CHARACTERS),
    ):
        if table.rows:
            print(table.title)
            _print(table)
            print()
    if report.curve:
        print(report.curve.advice(), end="\n\n")


def print_summary(report: Report) -> None:
    _print(tables.summary_table(report))


def print_no_scores(reason: object, page: Path | None) -> None:
    print(f"No scores: {reason}")
    if page:
        raise TaskError(f"{page} was not written, because there are no scores to report")


def _print(table: tables.Table) -> None:
    print_table([table.header, *(list(map(str, row)) for row in table.rows)])
