"""`koelmo senses fit` and `koelmo senses score`."""

from typing import Annotated

import typer
from typer import Argument

from koelmo.cli import flags, reporting
from koelmo.downstream.labelling.labeller import SenseLabeller
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import in_known_spelling
from koelmo.downstream.saved import TASKS
from koelmo.formats.labelled_texts import read_labelled_rows
from koelmo.formats.rows import Reading
from koelmo.model.errors import TaskError


def add_labeller_commands(commands: typer.Typer) -> None:
    commands.command("fit")(fit_senses)
    commands.command("score")(score_senses)


def fit_senses(
    word: Annotated[str, Argument(help="The word, without a particle: 은행, not 은행에.")],
    table: flags.LabelledTable,
    out: flags.TaskOut,
    column: flags.Column = None,
    label: flags.Label = None,
    folds: reporting.Folds = reporting.DEFAULT_FOLDS,
    page: reporting.ReportPage = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
    overwrite: flags.Overwrite = False,
) -> None:
    """Learn your own senses of a word from labelled sentences, and show the scores and errors."""
    TASKS.check_writable(out, overwrite=overwrite)
    reporting.check_page(page, overwrite=overwrite, folds=folds)
    reading = Reading(input_format, encoding, not no_header, sheet)
    rows = read_labelled_rows(table, column, label, reading)
    labeller = SenseLabeller(word, model, device=device)
    examples = labeller.examples_in(rows)
    labeller.fit_with(examples).save(out, overwrite=overwrite)
    print(f"Saved {len(labeller.labels)} senses of {word} to {out}")
    if not folds:
        return
    try:
        report = examples.cross_validated_report(folds, with_curve=page is not None)
    except TaskError as error:
        reporting.print_no_scores(error, page)
        return
    print()
    reporting.show(report, page, f"The senses of {word}, fitted on {table.name}")
    reporting.print_summary(report)


def score_senses(
    task: flags.Task,
    table: flags.LabelledTable,
    column: flags.Column = None,
    label: flags.Label = None,
    page: reporting.ReportPage = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    device: flags.Device = "auto",
    precision: flags.Precision = "float32",
    overwrite: flags.Overwrite = False,
) -> None:
    """Show a saved sense labeller's scores and errors on labelled sentences."""
    reporting.check_page(page, overwrite=overwrite)
    labeller = SenseLabeller.load(task, device=device, precision=precision)
    reading = Reading(input_format, encoding, not no_header, sheet)
    rows = in_known_spelling(read_labelled_rows(table, column, label, reading), labeller.labels)

    def curve() -> LearningCurve | None:
        examples = labeller.examples_in(rows)
        return examples.cross_validated_report(reporting.DEFAULT_FOLDS, with_curve=True).curve

    report = labeller.scored_report(rows)
    report = reporting.with_curve(report, curve) if page else report
    reporting.show(report, page, f"The senses of {labeller.word}, scored on {table.name}")
    reporting.print_summary(report)
