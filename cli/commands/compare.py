"""`koelmo compare`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.printing import plain, print_table
from koelmo.model import Embedder
from koelmo.model.apart import embed_apart
from koelmo.model.arrays import unit_length
from koelmo.model.options import Options
from koelmo.model.text.validation import checked_texts


def compare(
    word: Annotated[str, Argument(help="In its dictionary form: 은행 or 쓰다.")],
    sentences: Annotated[list[str], Argument(help="Each holds the word.")],
    layer: flags.Layer = None,
    merge: flags.Merge = "concat",
    plot: Annotated[Path | None, Option(help="Save a heat map here: .png, .svg or .pdf.")] = None,
    overwrite: flags.Overwrite = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
) -> None:
    """Print the cosines between a word's vectors in several sentences."""
    if layer == "all" or not word.strip():
        raise typer.BadParameter("choose one layer" if word.strip() else "the word is empty")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise typer.BadParameter("it must end in .png, .svg or .pdf", param_hint="--plot")
    flags.check_unused(plot, overwrite=overwrite)
    from koelmo.senses.words.finder import WordFinder

    embedder, shown, vectors = Embedder.load(model, device), [], []
    with flags.as_bad_parameter():
        found = WordFinder(word).find(checked_texts(sentences), embedder, anywhere=True)
        embeddings = embed_apart(
            embedder, sentences, found, Options(flags.parse_layer(layer), merge)
        )
    for sentence, embedding, spans in zip(sentences, embeddings, found, strict=True):
        if not spans:
            raise typer.BadParameter(f"{word!r} is not in {sentence!r}")
        for start, end in spans:
            shown.append(plain(f"{sentence[:start]}[{sentence[start:end]}]{sentence[end:]}"))
            vectors.append(embedding.span(start, end))

    cosines = unit_length(np.array(vectors)) @ unit_length(np.array(vectors)).T
    numbers = [str(number) for number in range(1, len(shown) + 1)]
    rows = [
        [n, text, *(f"{c:.2f}" for c in row)]
        for n, text, row in zip(numbers, shown, cosines, strict=True)
    ]
    print_table([["#", "Sentence", *numbers], *rows])
    if plot:
        from koelmo.cli.heat_map import save_heat_map

        with flags.as_bad_parameter():
            save_heat_map(cosines, shown, plot)
