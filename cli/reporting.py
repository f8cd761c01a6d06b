"""What every `fit` and `score` command shares: its flags, and the report that it ends with."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from koelmo.cli import flags
from koelmo.cli.printing import print_table
from koelmo.downstream.reports import sections
from koelmo.downstream.reports.html_page import html_page
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import Report
from koelmo.downstream.saved import TASKS
from koelmo.formats.atomic import write_atomically
from koelmo.formats.labelled_texts import LabelledRow, read_labelled_rows
from koelmo.model.errors import TaskError
from koelmo.model.extras import MissingExtraError
from koelmo.model.store import check_can_create

logger = logging.getLogger(__name__)

DEFAULT_FOLDS = 5

_ROWS, _CHARACTERS = 10, 40


@dataclass(frozen=True, kw_only=True)
class LabelledFlags(flags.TableFlags):
    label: flags.Label = None

    def rows_of(self, table: Path, separator: str | None = None) -> list[LabelledRow]:
        return read_labelled_rows(table, self.column, self.label, self.reading, separator=separator)


@dataclass(frozen=True, kw_only=True)
class ReportFlags:
    page: Annotated[
        Path | None,
        Option("--report", help="Also write an HTML report with a learning curve to this file."),
    ] = None
    device: flags.Device = "auto"
    overwrite: flags.Overwrite = False

    def __post_init__(self) -> None:
        """Refuses an unusable `--report` before any work."""
        if self.page is None:
            return
        if self.page.suffix.lower() not in (".html", ".htm") or self.page.is_dir():
            raise typer.BadParameter("it must name an .html file", param_hint="--report")
        flags.check_unused(self.page, overwrite=self.overwrite)
        check_can_create(self.page.parent, TaskError)

    def show(
        self, report: Report, title: str, curve: Callable[[], LearningCurve | None] | None = None
    ) -> None:
        """Prints every table but the summary. `curve` is measured only for the page."""
        if self.page:
            report = _with_curve(report, curve) if curve else report
            self.page.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.page, html_page(report, title).encode(errors="replace"))
            logger.info("Wrote the report to %s", self.page)
        for table in (
            sections.label_table(report),
            sections.confusion_table(report, _ROWS),
            sections.error_table(report, _ROWS, _CHARACTERS),
        ):
            if table.rows:
                print(table.title)
                _print(table)
                print()
        if report.curve:
            print(report.curve.advice(), end="\n\n")

    def show_no_scores(self, reason: object) -> None:
        print(f"No scores: {reason}")
        if self.page:
            raise TaskError(f"{self.page} was not written, because there are no scores to report")


@dataclass(frozen=True, kw_only=True)
class ScoreFlags(ReportFlags):
    precision: flags.Precision = "float32"


@dataclass(frozen=True, kw_only=True)
class FitFlags(ReportFlags):
    out: Annotated[Path, Option(help="The folder to save the task in.")]
    model: flags.Model = None

    def __post_init__(self) -> None:
        TASKS.check_writable(self.out, overwrite=self.overwrite)
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class CrossValidatedFitFlags(FitFlags):
    folds: Annotated[
        int, Option(min=0, help="The number of cross-validation folds. 0 skips scoring.")
    ] = DEFAULT_FOLDS

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.page and self.folds < 2:
            raise typer.BadParameter("a report needs two --folds or more", param_hint="--report")

    def cross_validate(self, report_of: Callable[..., Report], title: str) -> None:
        if not self.folds:
            return
        try:
            report = report_of(self.folds, with_curve=self.page is not None)
        except TaskError as error:
            return self.show_no_scores(error)
        print()
        self.show(report, title)
        print_summary(report)


def print_summary(report: Report) -> None:
    _print(sections.summary_table(report))


def _with_curve(report: Report, measure: Callable[[], LearningCurve | None]) -> Report:
    """A curve needs new fits. Where they cannot be made, the page says why and has the rest."""
    try:
        return replace(report, curve=measure())
    except (TaskError, MissingExtraError) as error:
        logger.warning("The report has no learning curve: %s", error)
        return replace(report, no_curve_reason=str(error))


def _print(table: sections.Table) -> None:
    print_table([table.header, *(list(map(str, row)) for row in table.rows)])
