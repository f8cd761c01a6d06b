"""Anything that gives tokens vectors, behind one interface, so that all are scored alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import safetensors.numpy

from koelmo.model import Embedder, Embedding, Token
from koelmo.model.arrays import Floats, unit_length
from koelmo.model.folder import WEIGHTS, ModelFolder
from koelmo.model.options import Options
from koelmo.model.sharing import in_chunks

_BAG_DECAY = 0.9


@dataclass(frozen=True)
class Encoder:
    """`embed` gives (views, tokens, dim). A view is one reading of the vectors, such as a layer."""

    name: str
    views: list[str]
    embed: Callable[[Sequence[str]], list[Embedding]]
    best_view_only: bool = False  # centred, and reported at whichever view scores highest

    def __call__(self, texts: Sequence[str]) -> Iterator[Embedding]:
        return (embedding for part in in_chunks(texts) for embedding in self.embed(part))


def koelmo_encoder(
    folder: ModelFolder, embedder: Embedder, views: Sequence[str] | None = None
) -> Encoder:
    """With every view by default. Layer 0 is also the baseline of a plain embedding layer."""
    mixes = np.zeros((2, embedder.layers), np.float32)
    for mix, options in zip(mixes, (Options(), Options("average")), strict=True):
        weights = options.layer_weights(folder.manifest)
        mix[list(weights)] = list(weights.values())
    mixes = np.concatenate([mixes, np.eye(embedder.layers, dtype=np.float32)])
    names = ["default", "average", *(f"layer {n}" for n in range(embedder.layers))]
    chosen = mixes[[names.index(view) for view in views or names]]

    def embed(texts: Sequence[str]) -> list[Embedding]:
        return [
            replace(e, vectors=np.tensordot(chosen, e.vectors, 1))
            for e in embedder.embed(texts, layer="all")
        ]

    return Encoder("koelmo", list(views or names), embed)


def baseline_encoder(
    name: str, embedder: Embedder, vectors_of: Callable[[list[Token]], Floats]
) -> Encoder:
    """It reads the model's own tokens. `vectors_of` gives a row for each."""

    def embedding(tokens: list[Token]) -> Embedding:
        offsets = [(token.start, token.end) for token in tokens]
        return Embedding([token.text for token in tokens], offsets, vectors_of(tokens)[None])

    return Encoder(name, [""], lambda texts: list(map(embedding, embedder.tokenize(texts))))


def bag_of_context(folder: ModelFolder, embedder: Embedder) -> Encoder:
    """The other tokens' skip-gram vectors, weighted by rarity and nearness, with no LSTM."""
    weights = safetensors.numpy.load(folder.read(WEIGHTS))
    table = unit_length(weights["encoder.table"].astype(np.float32))
    sif_weight = weights["joint.salience"].astype(np.float32)

    def bags(tokens: list[Token]) -> Floats:
        ids, places = [token.id for token in tokens], np.arange(len(tokens))
        nearness = _BAG_DECAY ** np.abs(places[:, None] - places) - np.eye(len(tokens))
        return np.asarray((nearness * sif_weight[ids]) @ table[ids], np.float32)

    return baseline_encoder("bag of context", embedder, bags)
