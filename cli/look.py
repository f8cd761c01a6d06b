"""`koelmo compare` and `koelmo generate`: a quick look at what a model has learnt."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.printing import plain, print_table
from koelmo.downstream.sense_vectors import unit
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.language_model import LanguageModel
from koelmo.model.occurrences import occurrences
from koelmo.model.validation import checked_texts


def compare(
    word: Annotated[str, Argument(help="Without a particle: 은행, not 은행에.")],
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
    embedder, shown, vectors = Embedder.load(model, device), [], []
    with flags.as_bad_parameter():
        embeddings = embedder.embed(sentences, layer=flags.parse_layer(layer), merge=merge)
    for sentence, embedding in zip(sentences, embeddings, strict=True):
        if not (spans := occurrences(word, sentence, embedding, anywhere=True)):
            raise typer.BadParameter(f"{word!r} is not in {sentence!r}")
        for start, end in spans:
            shown.append(plain(f"{sentence[:start]}[{sentence[start:end]}]{sentence[end:]}"))
            vectors.append(embedding.span(start, end))

    cosines = unit(np.array(vectors)) @ unit(np.array(vectors)).T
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


def generate(
    prompt: Annotated[str, Argument(help="The text to continue.")],
    tokens: Annotated[int, Option(min=1, max=10_000, help="The most to add.")] = 50,
    temperature: Annotated[
        float, Option(min=0, max=10, help="0 takes the likeliest each time.")
    ] = 0.8,
    seed: Annotated[int | None, Option(min=0, help="The same seed gives the same text.")] = None,
    model: flags.Model = None,
    device: flags.Device = "auto",
) -> None:
    """Continue a text with the forward language model."""
    folder = ModelFolder(model)
    language_model = LanguageModel(folder, Embedder(folder, device, threads=1))
    with flags.as_bad_parameter():
        pieces = language_model.continuation(checked_texts([prompt])[0], temperature, seed)
        print(plain(prompt.rstrip() + "".join(islice(pieces, tokens))))
