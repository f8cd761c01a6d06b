"""`koelmo classify`, `koelmo tag` and `koelmo senses`. Predictions are printed as JSON Lines."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
import typer
from typer import Argument, Option

from koelmo import downstream
from koelmo.cli import flags
from koelmo.cli.printing import plain, print_table
from koelmo.downstream.saved import check_writable
from koelmo.downstream.tables import read_labelled, read_texts
from koelmo.formats.rows import Reading

classify = typer.Typer(no_args_is_help=True, help="Label whole texts, from labelled examples.")
tag = typer.Typer(
    no_args_is_help=True, help="Find entities or parts of speech, from tagged examples."
)
senses = typer.Typer(no_args_is_help=True, help="Label or group the senses of one word.")

Table = Annotated[Path, Argument(help="A table with a column of texts and one of labels.")]
Texts = Annotated[Path, Argument(help="A text a line, or a table with a column of texts.")]
Task = Annotated[Path, Argument(help="The folder that fit wrote.")]
Out = Annotated[Path, Option(help="The folder to save the task in.")]


@classify.command("fit")
def fit_classifier(
    table: Table,
    out: Out,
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


@tag.command("fit")
def fit_tagger(
    examples: Annotated[Path, Argument(help="A .conllu file, or a BIO file of a token a line.")],
    out: Out,
    dev: Annotated[Path | None, Option(help="To score on. Left out, a tenth is held out.")] = None,
    column: Annotated[Literal["upos", "xpos", "deprel"], Option(help="Of CoNLL-U.")] = "upos",
    epochs: Annotated[int, Option(min=1, help="Passes over the examples.")] = 12,
    encoding: flags.Encoding = None,
    model: flags.Model = None,
    device: flags.Device = "auto",
    overwrite: flags.Overwrite = False,
) -> None:
    """Fit a tagger, save it, and show its accuracy or entity F1."""
    check_writable(out, overwrite=overwrite)
    tagger = downstream.Tagger(model, epochs=epochs, device=device)
    scores = tagger.fit_and_score(examples, dev, column=column, encoding=encoding)
    tagger.save(out, overwrite=overwrite)
    print(f"Saved a tagger of {len(tagger.labels)} labels to {out}")
    print_table(
        [[name, f"{score:.1%}"] for name, score in scores.items()]
        or [["Too few sentences to score"]]
    )


@senses.command("fit")
def fit_senses(
    word: Annotated[str, Argument(help="Without a particle: 은행, not 은행에.")],
    table: Table,
    out: Out,
    column: flags.Column = None,
    label: flags.Label = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
    overwrite: flags.Overwrite = False,
) -> None:
    """Learn a word's senses from a few labelled sentences."""
    examples = defaultdict(list)
    reading = Reading(input_format, encoding, not no_header, sheet)
    for text, sense in zip(*read_labelled(table, column, label, reading), strict=True):
        examples[sense].append(text)
    downstream.SenseLabeller(word, model, device=device).fit(examples).save(
        out, overwrite=overwrite
    )
    print(f"Saved {len(examples)} senses of {word} to {out}")


@senses.command("group")
def group(
    word: Annotated[str, Argument(help="Without a particle.")],
    texts: Texts,
    groups: Annotated[int | None, Option(min=1, help="Left out, two to six.")] = None,
    show: Annotated[int, Option(min=1, help="Typical sentences for each group.")] = 3,
    column: flags.Column = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
) -> None:
    """Group a word's occurrences with no examples, and show typical sentences."""
    read = read_texts(texts, column, Reading(input_format, encoding, not no_header, sheet))
    found = downstream.group_senses(word, read, groups, model=model, device=device)
    for number, members in enumerate(found, 1):
        print(f"Group {number}: {len(members):,} occurrence(s)")
        for text in list(dict.fromkeys(member.text for member in members))[:show]:
            print(f"  {plain(text)}")


def _classes(task: Path, texts: list[str], device: Any) -> tuple[str, Iterable[dict[str, Any]]]:
    classifier = downstream.TextClassifier.load(task, device=device)
    labels = classifier.labels
    return classifier.model_id, (
        {
            "label": labels[chances.argmax()],
            "probabilities": dict(zip(map(str, labels), chances.round(4).tolist(), strict=True)),
        }
        if text.strip()
        else {"label": None, "probabilities": None}
        for text, chances in zip(texts, classifier.predict_proba(texts), strict=True)
    )


def _spans(task: Path, texts: list[str], device: Any) -> tuple[str, Iterable[dict[str, Any]]]:
    tagger = downstream.Tagger.load(task, device=device)
    return tagger.model_id, (
        {"spans": [s._asdict() for s in spans]} for spans in tagger.predict(texts)
    )


def _senses(task: Path, texts: list[str], device: Any) -> tuple[str, Iterable[dict[str, Any]]]:
    labeller = downstream.SenseLabeller.load(task, device=device)
    return labeller.model_id, (
        {"senses": list(map(asdict, found))} for found in labeller.predict(texts)
    )


def _add_predict(commands: typer.Typer, results_of: Any) -> None:
    @commands.command()
    def predict(
        task: Task,
        texts: Texts,
        column: flags.Column = None,
        input_format: flags.Format = None,
        encoding: flags.Encoding = None,
        sheet: flags.Sheet = None,
        no_header: flags.NoHeader = False,
        device: flags.Device = "auto",
    ) -> None:
        """Print a line of JSON for each row."""
        read = read_texts(texts, column, Reading(input_format, encoding, not no_header, sheet))
        model_id, results = results_of(task, read, device)
        for row, (text, result) in enumerate(zip(read, results, strict=True)):
            sys.stdout.buffer.write(
                orjson.dumps({"row": row, "text": text, **result, "model": model_id}) + b"\n"
            )


_add_predict(classify, _classes)
_add_predict(tag, _spans)
_add_predict(senses, _senses)
