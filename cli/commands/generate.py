"""`koelmo generate`."""

from itertools import islice
from typing import Annotated

from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.printing import plain
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.language_model import LanguageModel
from koelmo.model.text.validation import checked_texts


def generate(
    prompt: Annotated[str, Argument(help="The text to continue.")],
    tokens: Annotated[
        int, Option(min=1, max=10_000, help="The maximum number of tokens to add.")
    ] = 50,
    temperature: Annotated[
        float,
        Option(min=0, max=10, help="The sampling temperature. 0 always picks the likeliest token."),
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
