"""`koelmo tag`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from koelmo.cli import flags, reporting
from koelmo.cli.commands.predict import add_predict_command
from koelmo.cli.printing import print_table
from koelmo.downstream.reports.duplicates import note_of_fitted, warn_of_conflicts
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import Report, Tally
from koelmo.downstream.tagging.comparing import measures
from koelmo.downstream.tagging.conflicts import conflicts_in
from koelmo.downstream.tagging.holdout import Holdout
from koelmo.downstream.tagging.spans import Example
from koelmo.downstream.tagging.tagged_files import read_examples
from koelmo.downstream.tagging.tagger import Tagger
from koelmo.formats.rows import TokenUnit
from koelmo.model.errors import TaskError

tag = typer.Typer(
    no_args_is_help=True, help="Find entities or parts of speech, from tagged examples."
)

_TOO_FEW = "too few different sentences to hold out a tenth of them"

TaggedFile = Annotated[
    Path, Argument(help="A CoNLL-U file, or a file of tokens with tags such as B-PER.")
]


@dataclass(frozen=True)
class TaggedFlags:
    token_column: Annotated[
        str | None,
        Option(help="The column of tokens, by name or number from 1, if it is not the first."),
    ] = None
    tokens: Annotated[
        TokenUnit | None,
        Option(help="What the file's tokens are, which decides where its text has spaces."),
    ] = None
    encoding: flags.Encoding = None

    def read(self, path: Path, column: str) -> tuple[list[Example], bool]:
        return read_examples(path, tag=column, **vars(self))


@tag.command("fit")
@flags.grouped
def fit_tagger(
    examples: TaggedFile,
    reading: TaggedFlags,
    fit: reporting.FitFlags,
    dev: Annotated[
        Path | None, Option(help="A tagged file to score on. By default, a tenth is held out.")
    ] = None,
    column: Annotated[
        str,
        Option(
            help="The column of tags: upos, xpos or deprel in CoNLL-U. In other files, "
            "its name or its number from 1, if it cannot be found automatically."
        ),
    ] = "upos",
    epochs: Annotated[int, Option(min=1, help="The number of passes over the examples.")] = 12,
) -> None:
    """Fit a tagger, save it, and show its scores and errors on held-out sentences."""
    sentences, every_word = reading.read(examples, column)
    holdout = Holdout.of(sentences, every_word, reading.read(dev, column) if dev else None)
    warn_of_conflicts(conflicts := conflicts_in(sentences))
    tagger = Tagger(fit.model, epochs=epochs, device=fit.device)
    tagger.fit_examples(sentences, every_word, column).save(fit.out, overwrite=fit.overwrite)
    print(f"Saved a tagger of {len(tagger.labels)} labels to {fit.out}")
    if holdout is None:
        return fit.show_no_scores(_TOO_FEW)
    tally = holdout.tally(tagger)
    source = f"of {dev.name}" if dev else "that a separate fit held out, with their near-duplicates"
    method = f"The scores are from {len(holdout.test):,} sentences {source}."
    report = replace(_report(method, tally, holdout.scores_words), conflicts=conflicts)
    print()
    title = f"The tagger {fit.out.resolve().name}, fitted on {examples.name}"
    fit.show(report, title, partial(holdout.curve, tagger, tally))
    _print_summary(report)


@tag.command("score")
@flags.grouped
def score_tagger(
    task: flags.Task,
    examples: TaggedFile,
    reading: TaggedFlags,
    score: reporting.ScoreFlags,
    column: Annotated[
        str | None, Option(help="The column of tags, if not the one that fit was given.")
    ] = None,
) -> None:
    """Show a saved tagger's scores and errors on tagged sentences."""
    tagger = Tagger.load(task, device=score.device, precision=score.precision)
    sentences, every_word = reading.read(examples, column or tagger.column)

    def curve() -> LearningCurve:
        if (holdout := Holdout.of(sentences, every_word, None)) is None:
            raise TaskError(f"there are {_TOO_FEW}")
        return holdout.curve(tagger, holdout.tally(tagger))

    method = f"The saved tagger was scored on {len(sentences):,} sentences."
    method += note_of_fitted(tagger.fitted_on, [sentence.text for sentence in sentences])
    report = _report(method, tagger.tally(sentences, every_word), every_word)
    score.show(report, f"The tagger {task.resolve().name}, scored on {examples.name}", curve)
    _print_summary(report)


def _report(method: str, tally: Tally, every_word: bool) -> Report:
    if not every_word:
        method += " A span is right only if its label and both its boundaries are."
    return Report(method, tally, {"koelmo": measures(tally, every_word)})


def _print_summary(report: Report) -> None:
    print_table([[name, f"{score:.1%}"] for name, score in report.summary["koelmo"].items()])


add_predict_command(tag, "tagger")
