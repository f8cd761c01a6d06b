"""`koelmo senses fit` and `koelmo senses score`."""

from typing import Annotated

import typer
from typer import Argument

from koelmo.cli import flags, reporting
from koelmo.downstream.labelling.labeller import SenseLabeller
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import in_known_spelling


def add_labeller_commands(commands: typer.Typer) -> None:
    commands.command("fit")(fit_senses)
    commands.command("score")(score_senses)


@flags.grouped
def fit_senses(
    word: Annotated[str, Argument(help="The word, without a particle: 은행, not 은행에.")],
    table: flags.LabelledTable,
    reading: reporting.LabelledFlags,
    fit: reporting.CrossValidatedFitFlags,
) -> None:
    """Learn your own senses of a word from labelled sentences, and show the scores and errors."""
    rows = reading.rows_of(table)
    labeller = SenseLabeller(word, fit.model, device=fit.device)
    examples = labeller.examples_in(rows)
    labeller.fit_with(examples).save(fit.out, overwrite=fit.overwrite)
    print(f"Saved {len(labeller.labels)} senses of {word} to {fit.out}")
    title = f"The senses of {word}, fitted on {table.name}"
    fit.cross_validate(examples.cross_validated_report, title)


@flags.grouped
def score_senses(
    task: flags.Task,
    table: flags.LabelledTable,
    reading: reporting.LabelledFlags,
    score: reporting.ScoreFlags,
) -> None:
    """Show a saved sense labeller's scores and errors on labelled sentences."""
    labeller = SenseLabeller.load(task, device=score.device, precision=score.precision)
    rows = in_known_spelling(reading.rows_of(table), labeller.labels)

    def curve() -> LearningCurve | None:
        examples = labeller.examples_in(rows)
        return examples.cross_validated_report(reporting.DEFAULT_FOLDS, with_curve=True).curve

    report = labeller.scored_report(rows)
    score.show(report, f"The senses of {labeller.word}, scored on {table.name}", curve)
    reporting.print_summary(report)
