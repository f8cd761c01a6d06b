"""`koelmo tag`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from koelmo import downstream
from koelmo.cli import flags
from koelmo.cli.commands.predict import add_predict_command
from koelmo.cli.printing import print_table
from koelmo.downstream.saved import check_writable

tag = typer.Typer(
    no_args_is_help=True, help="Find entities or parts of speech, from tagged examples."
)


@tag.command("fit")
def fit_tagger(
    examples: Annotated[Path, Argument(help="A .conllu file, or a BIO file of a token a line.")],
    out: flags.TaskOut,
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


add_predict_command(tag, "tagger")
