"""`koelmo tag`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from koelmo.cli import flags, reporting
from koelmo.cli.commands.predict import add_predict_command
from koelmo.cli.printing import print_table
from koelmo.downstream.reports.duplicates import warn_of_conflicts
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import Report, Tally
from koelmo.downstream.saved import TASKS
from koelmo.downstream.tagging.comparing import measures
from koelmo.downstream.tagging.examples import read_examples
from koelmo.downstream.tagging.holdout import Holdout, conflicts_in
from koelmo.downstream.tagging.tagger import Tagger
from koelmo.model.errors import TaskError

tag = typer.Typer(
    no_args_is_help=True, help="Find entities or parts of speech, from tagged examples."
)

_TOO_FEW = "too few different sentences to hold out a tenth of them"


@tag.command("fit")
def fit_tagger(
    examples: flags.TaggedFile,
    out: flags.TaskOut,
    dev: Annotated[
        Path | None, Option(help="A tagged file to score on. By default, a tenth is held out.")
    ] = None,
    column: flags.TagColumn = "upos",
    token_column: flags.TokenColumn = None,
    tokens: flags.Tokens = None,
    epochs: Annotated[int, Option(min=1, help="The number of passes over the examples.")] = 12,
    page: reporting.ReportPage = None,
    encoding: flags.Encoding = None,
    model: flags.Model = None,
    device: flags.Device = "auto",
    overwrite: flags.Overwrite = False,
) -> None:
    """Fit a tagger, save it, and show its scores and errors on held-out sentences."""
    TASKS.check_writable(out, overwrite=overwrite)
    reporting.check_page(page, overwrite=overwrite)
    read = partial(
        read_examples, encoding=encoding, tag=column, token_column=token_column, tokens=tokens
    )
    sentences, every_word = read(examples)
    holdout = Holdout.of(sentences, every_word, read(dev) if dev else None)
    warn_of_conflicts(conflicts := conflicts_in(sentences))
    tagger = Tagger(model, epochs=epochs, device=device)
    tagger.fit_examples(sentences, every_word, column).save(out, overwrite=overwrite)
    print(f"Saved a tagger of {len(tagger.labels)} labels to {out}")
    if holdout is None:
        reporting.print_no_scores(_TOO_FEW, page)
        return
    tally = holdout.tally(tagger)
    source = f"of {dev.name}" if dev else "that a separate fit held out, with their near-duplicates"
    report = _report(
        f"The scores are from {len(holdout.test):,} sentences {source}.",
        tally,
        holdout.scores_words,
    )
    report = replace(report, conflicts=conflicts)
    report = reporting.with_curve(report, partial(holdout.curve, tagger, tally)) if page else report
    print()
    _show(report, page, f"The tagger {out.resolve().name}, fitted on {examples.name}")


@tag.command("score")
def score_tagger(
    task: flags.Task,
    examples: flags.TaggedFile,
    column: Annotated[
        str | None, Option(help="The column of tags, if not the one that fit was given.")
    ] = None,
    token_column: flags.TokenColumn = None,
    tokens: flags.Tokens = None,
    page: reporting.ReportPage = None,
    encoding: flags.Encoding = None,
    device: flags.Device = "auto",
    precision: flags.Precision = "float32",
    overwrite: flags.Overwrite = False,
) -> None:
    """Show a saved tagger's scores and errors on tagged sentences."""
    reporting.check_page(page, overwrite=overwrite)
    tagger = Tagger.load(task, device=device, precision=precision)
    sentences, every_word = read_examples(
        examples, encoding, column or tagger.column, token_column=token_column, tokens=tokens
    )

    def curve() -> LearningCurve:
        if (holdout := Holdout.of(sentences, every_word, None)) is None:
            raise TaskError(f"there are {_TOO_FEW}")
        return holdout.curve(tagger, holdout.tally(tagger))

    method = f"The saved tagger was scored on {len(sentences):,} sentences."
    report = _report(method, tagger.tally(sentences, every_word), every_word)
    report = reporting.with_curve(report, curve) if page else report
    _show(report, page, f"The tagger {task.resolve().name}, scored on {examples.name}")


def _report(method: str, tally: Tally, every_word: bool) -> Report:
    if not every_word:
        method += " A span is right only if its label and both its boundaries are."
    return Report(method, tally, {"koelmo": measures(tally, every_word)})


def _show(report: Report, page: Path | None, title: str) -> None:
    reporting.show(report, page, title)
    print_table([[name, f"{score:.1%}"] for name, score in report.summary["koelmo"].items()])


add_predict_command(tag, "tagger")
