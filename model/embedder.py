"""Text in, vectors out. The server, the batch job and the tasks all get their vectors here."""

import os
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from koelmo.model.arrays import Floats
from koelmo.model.config import Pooling, Precision
from koelmo.model.embedding import Embedding, Token
from koelmo.model.errors import DeviceError
from koelmo.model.folder import ModelFolder
from koelmo.model.options import Layer, Merge, Options, Unit, check_choice
from koelmo.model.runtime.batching import run_in_batches
from koelmo.model.runtime.device import Device, DeviceChoice, start_on
from koelmo.model.runtime.onnx_network import OnnxNetwork
from koelmo.model.runtime.threads import usable_cpus
from koelmo.model.text.alignment import Alignment
from koelmo.model.text.validation import checked_texts, checked_token_lists

_TEXTS_PER_CHUNK = 8192  # bounds the memory of pooling a very long list


class Embedder:
    """Turns texts into contextual vectors. Make one with `Embedder.load()`.

    It is stateless, and safe to share between threads.

    The options of the `embed` methods:

    layer: None for the model's default, a number (0 has no context), "top", "average" or "all".
    merge: "concat", "sum", "mean", "forward", "backward", or "weighted", which is
        `alpha` * forward + (1 - `alpha`) * backward.
    unit: "token", or "word" for one vector per space-separated word.
    normalize: scale each vector to unit length.
    """

    def __init__(
        self,
        model: ModelFolder,
        device: DeviceChoice,
        threads: int | None,
        precision: Precision = "float32",
    ) -> None:
        check_choice("precision", precision, Precision)
        if precision == "int8":
            if device == "cuda":
                raise DeviceError("int8 runs only on the CPU")
            device = "cpu" if device == "auto" else device
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise ValueError(f"threads must be a whole number of 1 or more, not {threads!r}")
        self._manifest, self._threads = model.manifest, threads or usable_cpus()
        self._network = start_on(
            device, lambda chosen: OnnxNetwork(model, chosen, self._threads, precision)
        )
        self._precision = precision

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str] | None = None,
        device: DeviceChoice = "auto",
        threads: int | None = None,
        *,
        precision: Precision = "float32",
    ) -> Self:
        """Opens a model folder, or the bundled model. `threads` defaults to the usable cores.

        "int8" is faster on a CPU, but a text's vectors then shift a little with its batch.
        """
        return cls(ModelFolder(folder), device, threads, precision)

    @property
    def model_id(self) -> str:
        """The model's name and a fingerprint of its vectors. Compare vectors only within one id."""
        return self._manifest.id

    @property
    def device(self) -> Device:
        """The device really in use."""
        return self._network.device

    @property
    def precision(self) -> Precision:
        return self._precision

    @property
    def threads(self) -> int:
        return self._threads

    @property
    def dim(self) -> int:
        """The size of a vector with `merge="concat"`. Every other merge gives half of it."""
        return 2 * self._manifest.network.width

    @property
    def layers(self) -> int:
        """The number of layers, layer 0 included."""
        return self._manifest.network.top_layer + 1

    def tokenize(self, texts: Iterable[str]) -> list[list[Token]]:
        """The tokens that `embed` would give, without their vectors."""
        piece_id = self._network.tokenizer.piece_id
        return [
            [
                Token(piece_id(spelling), aligned.text[start:end], start, end)
                for spelling, (start, end) in zip(
                    aligned.tokens.spellings, aligned.offsets, strict=True
                )
            ]
            for aligned in self._split(checked_texts(texts), "token")
        ]

    def embed(
        self,
        texts: Iterable[str],
        *,
        layer: Layer = None,
        merge: Merge = "concat",
        alpha: float = 0.5,
        unit: Unit = "token",
        normalize: bool = False,
    ) -> list[Embedding]:
        """A vector for each token of each text."""
        options = Options(layer, merge, alpha, unit, normalize)
        return self._embed(self._split(checked_texts(texts), unit), options)

    def embed_tokens(
        self,
        tokens: Iterable[Iterable[str]],
        *,
        layer: Layer = None,
        merge: Merge = "concat",
        alpha: float = 0.5,
        unit: Unit = "token",
        normalize: bool = False,
    ) -> list[Embedding]:
        """Exactly one vector for each of the caller's own tokens, whatever `unit` is.

        Offsets point into the tokens joined by single spaces. A blank token gets zeros.
        """
        options = Options(layer, merge, alpha, unit, normalize)
        split = self._network.tokenizer.split_given
        alignments = [
            Alignment.by_given(given, split(given)) for given in checked_token_lists(tokens)
        ]
        return self._embed(alignments, options)

    def embed_pooled(
        self,
        texts: Iterable[str],
        *,
        pooling: Pooling = "mean",
        layer: Layer = None,
        merge: Merge = "concat",
        alpha: float = 0.5,
        unit: Unit = "token",
        normalize: bool = False,
    ) -> Floats:
        """One vector per text: (texts, dim), or (texts, layers, dim) with `layer="all"`.

        `pooling` is "mean", "max", or "last" for each direction's final state. An empty text gets
        zeros.
        """
        options = Options(layer, merge, alpha, unit, normalize)
        return embed_poolings(self, texts, [pooling], options)[:, 0]

    def _split(self, texts: Sequence[str], unit: Unit) -> list[Alignment]:
        split = zip(texts, map(self._network.tokenizer.split, texts), strict=True)
        if unit == "word":
            return [Alignment.by_word(text, tokens) for text, tokens in split]
        return [Alignment(text, tokens, tokens.offsets) for text, tokens in split]

    def _embed(self, alignments: Sequence[Alignment], options: Options) -> list[Embedding]:
        vectors = run_in_batches(self._network, self._manifest, alignments, options)
        for index, aligned in enumerate(alignments):
            if index not in vectors:
                shape = options.shape(self._manifest, len(aligned.offsets))
                vectors[index] = np.zeros(shape, np.float32)
        return [Embedding(a.units(), a.offsets, vectors[i]) for i, a in enumerate(alignments)]


def embed_poolings(
    embedder: Embedder, texts: Iterable[str], poolings: Sequence[Pooling], options: Options
) -> Floats:
    """Several poolings of each text, from one run of the network. Not part of the public API.

    Returns (texts, poolings, dim), or (texts, poolings, layers, dim) with `layer="all"`.
    """
    for pooling in poolings:
        check_choice("pooling", pooling, Pooling)
    texts, network, manifest = checked_texts(texts), embedder._network, embedder._manifest
    *layers, _, dim = options.shape(manifest, 1)
    pooled = np.zeros((len(texts), len(poolings), *layers, dim), np.float32)
    for start in range(0, len(texts), _TEXTS_PER_CHUNK):
        alignments = embedder._split(texts[start : start + _TEXTS_PER_CHUNK], options.unit)
        vectors = run_in_batches(network, manifest, alignments, options, poolings)
        for index, vector in vectors.items():
            pooled[start + index] = vector
    return options.scaled(pooled)
