"""The entry points that let spaCy find the component and the tokenizer by name.

spaCy imports this module for every pipeline, so it imports the rest of koelmo only when used.
"""

import os
from collections.abc import Callable
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import registry

COMPONENT = "koelmo"
TOKENIZER = "koelmo.KiwiTokenizer.v1"


@Language.factory(
    COMPONENT,
    assigns=["doc.tensor"],
    default_config={
        "model": None,
        "layer": None,
        "merge": "concat",
        "alpha": 0.5,
        "device": "auto",
        "threads": None,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    layer: int | str | None,
    merge: Any,
    alpha: float,
    device: Any,
    threads: int | None,
) -> Any:
    from koelmo.downstream.integrations.spacy_component import ContextualVectors, NoStaticVectors

    NoStaticVectors.install(nlp.vocab)
    return ContextualVectors(model, layer, merge, alpha, device, threads)


def make_tokenizer() -> Callable[[Language], Any]:
    from koelmo.downstream.integrations.spacy_tokenizer import KiwiTokenizer

    return lambda nlp: KiwiTokenizer(nlp.vocab)


registry.tokenizers.register(TOKENIZER, func=make_tokenizer)


def spacy_pipeline(model: str | os.PathLike[str] | None = None, **settings: Any) -> Language:
    """A Korean pipeline with Kiwi's tokens and koelmo's vectors. `settings` go to the component."""
    nlp = spacy.blank("ko", config={"nlp": {"tokenizer": {"@tokenizers": TOKENIZER}}})
    nlp.add_pipe(COMPONENT, config={"model": model and os.fspath(model), **settings})
    return nlp
