"""`koelmo classify`."""

from typing import Annotated

import typer
from typer import Option

from koelmo import downstream
from koelmo.cli import flags
from koelmo.cli.commands.predict import add_predict_command
from koelmo.cli.printing import print_table
from koelmo.downstream.labelled_texts import read_labelled
from koelmo.downstream.saved import check_writable
from koelmo.formats.rows import Reading

classify = typer.Typer(no_args_is_help=True, help="Label whole texts, from labelled examples.")


@classify.command("fit")
def fit_classifier(
    table: flags.LabelledTable,
    out: flags.TaskOut,
    column: flags.Column = None,
    label: flags.Label = None,
    ngrams: Annotated[bool, Option(help="Read character n-grams beside the vectors.")] = True,
    fine_tune: Annotated[bool, Option("--fine-tune", help="Train the network too.")] = False,
    folds: Annotated[int, Option(min=0, help="Of the cross-validation. 0 skips it.")] = 5,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
    overwrite: flags.Overwrite = False,
) -> None:
    """Fit a classifier, save it, and show its cross-validated scores beside TF-IDF's."""
    check_writable(out, overwrite=overwrite)
    texts, labels = read_labelled(
        table, column, label, Reading(input_format, encoding, not no_header, sheet)
    )
    classifier = downstream.TextClassifier(model, ngrams=ngrams, fine_tune=fine_tune, device=device)
    classifier.fit(texts, labels).save(out, overwrite=overwrite)
    print(
        f"Saved a classifier of {len(classifier.labels)} labels from {len(texts):,} texts to {out}"
    )
    try:
        scores = classifier.cross_validate(texts, labels, folds) if folds else {}
    except downstream.TaskError as error:
        print(f"No scores: {error}")
        return
    if rows := [[name, f"{s.accuracy:.1%}", f"{s.macro_f1:.1%}"] for name, s in scores.items()]:
        print_table([["Cross-validated", "Accuracy", "Macro F1"], *rows])


add_predict_command(classify, "classifier")
