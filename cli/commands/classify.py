"""`koelmo classify`."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import typer
from typer import Option

from koelmo.cli import flags, reporting
from koelmo.cli.commands.predict import add_predict_command
from koelmo.downstream.classify.classifier import TextClassifier
from koelmo.downstream.classify.classifier_reports import cross_validated_report, scored_report
from koelmo.downstream.classify.targets import Labels
from koelmo.downstream.reports.learning_curve import LearningCurve
from koelmo.downstream.reports.report import in_known_spelling
from koelmo.formats.labelled_texts import LabelledRow
from koelmo.model.errors import TaskError

logger = logging.getLogger(__name__)

classify = typer.Typer(no_args_is_help=True, help="Label whole texts, from labelled examples.")

_USUAL_SEPARATORS = "|,;"


@classify.command("fit")
@flags.grouped
def fit_classifier(
    table: flags.LabelledTable,
    reading: reporting.LabelledFlags,
    fit: reporting.CrossValidatedFitFlags,
    label_separator: Annotated[
        str | None,
        Option(help="A text may have several labels, joined by this separator, such as '|'."),
    ] = None,
    ngrams: Annotated[bool, Option(help="Use character n-grams as well as the vectors.")] = True,
    fine_tune: Annotated[bool, Option("--fine-tune", help="Train the network too.")] = False,
) -> None:
    """Fit a classifier, save it, and show its cross-validated scores and errors."""
    rows = reading.rows_of(table, label_separator)
    if label_separator is None:
        _warn_if_joined({row.labels[0] for row in rows})
    classifier = TextClassifier(fit.model, ngrams=ngrams, fine_tune=fine_tune, device=fit.device)
    learner = classifier.learner(*_columns(rows, multi_label=label_separator is not None))
    classifier.fit_with(learner).label_separator = label_separator
    classifier.save(out := fit.out, overwrite=fit.overwrite)
    print(
        f"Saved a classifier of {len(classifier.labels)} labels from {len(rows):,} texts to {out}"
    )
    title = f"The classifier {out.resolve().name}, fitted on {table.name}"
    fit.cross_validate(partial(cross_validated_report, classifier, learner), title)


@classify.command("score")
@flags.grouped
def score_classifier(
    task: flags.Task,
    table: flags.LabelledTable,
    reading: reporting.LabelledFlags,
    score: reporting.ScoreFlags,
    label_separator: Annotated[
        str | None,
        Option(help="The separator between a text's labels, if not the one that fit was given."),
    ] = None,
) -> None:
    """Show a saved classifier's scores and errors on labelled texts."""
    classifier = TextClassifier.load(task, device=score.device, precision=score.precision)
    multi_label = classifier.thresholds_ is not None
    separator = classifier.label_separator if label_separator is None else label_separator
    if multi_label and separator is None:
        raise TaskError(f"{task} gives several labels per text. Pass --label-separator.")
    if separator is not None and not multi_label:
        raise TaskError(f"{task} gives one label per text. Leave out --label-separator.")
    rows = in_known_spelling(reading.rows_of(table, separator), classifier.known_labels())

    def curve() -> LearningCurve | None:
        learner = classifier.learner(*_columns(rows, multi_label=multi_label))
        folds = reporting.DEFAULT_FOLDS
        return cross_validated_report(classifier, learner, folds, with_curve=True).curve

    report = scored_report(classifier, rows)
    score.show(report, f"The classifier {task.resolve().name}, scored on {table.name}", curve)
    reporting.print_summary(report)


def _columns(
    rows: Sequence[LabelledRow], *, multi_label: bool
) -> tuple[list[str], Labels, list[int]]:
    labels: Labels = [r.labels for r in rows] if multi_label else [r.labels[0] for r in rows]
    return [row.text for row in rows], labels, [row.line for row in rows]


def _warn_if_joined(labels: set[str]) -> None:
    """`a|b` is a valid label, but beside `a` or `b` it is probably two."""
    for separator in _USUAL_SEPARATORS:
        for label in sorted(labels):
            if separator in label and labels & set(map(str.strip, label.split(separator))):
                logger.warning(
                    "%r is read as one label. If it is several, pass --label-separator '%s'",
                    label,
                    separator,
                )
                return


add_predict_command(classify, "classifier")
