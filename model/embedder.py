"""Text in, vectors out. The server, the batch job and the tasks all get their vectors here."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from koelmo.model.arrays import Floats, Halves
from koelmo.model.config import Pooling, Precision
from koelmo.model.embedding import Embedding, Token
from koelmo.model.errors import DeviceError
from koelmo.model.folder import ModelCopy, ModelFolder
from koelmo.model.options import BeforePrototypes, Layer, Merge, Options, Unit, check_choice
from koelmo.model.public import public
from koelmo.model.runtime.batching import Numbered, pool_in_batches, run_in_batches, started_network
from koelmo.model.runtime.device import Device, DeviceChoice, start_on
from koelmo.model.runtime.lengths import longest_first
from koelmo.model.runtime.onnx_network import OnnxNetwork
from koelmo.model.runtime.pooling import pool, rows_in, unit_means
from koelmo.model.runtime.threads import usable_cpus
from koelmo.model.text.alignment import Alignment
from koelmo.model.text.tokenizer import Tokens
from koelmo.model.text.validation import checked_texts, checked_token_lists

T = TypeVar("T", bound=Sized)

logger = logging.getLogger(__name__)


@public("koelmo.model")
class Embedder:
    """Turns texts into contextual vectors. Make one with `Embedder.load()`.

    It is stateless, safe to share between threads, and can be pickled.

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
            if not model.manifest.has_steady_int8:
                logger.warning("In int8, this model's vectors shift a little with their batch")
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise ValueError(f"threads must be a whole number of 1 or more, not {threads!r}")
        self._model = model
        self._device_choice, self._threads, self._precision = device, threads, precision
        self._running: OnnxNetwork | None = self._start()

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

        "int8" is faster on a CPU, and gives slightly different vectors. With a model of the first
        release, they also shift a little with the batch.
        """
        return cls(ModelFolder(folder), device, threads, precision)

    @property
    def model_id(self) -> str:
        """The model's name and a fingerprint of its vectors. Compare vectors only within one id."""
        return self._model.manifest.id

    @property
    def device(self) -> Device:
        """The device really in use."""
        return self._network.device

    @property
    def precision(self) -> Precision:
        return self._precision

    @property
    def threads(self) -> int:
        return self._network.threads

    @property
    def dim(self) -> int:
        """The size of a vector with `merge="concat"`. Every other merge gives half of it."""
        return 2 * self._model.manifest.network.width

    @property
    def layers(self) -> int:
        """The number of layers, layer 0 included."""
        return self._model.manifest.network.top_layer + 1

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
            for aligned in (self._align(text, "token") for text in checked_texts(texts))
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
        return self._embed(checked_texts(texts), partial(self._align, unit=unit), options)

    def embed_before_prototypes(self, texts: Iterable[str]) -> list[Embedding]:
        """As `embed` with `layer="all"`, but the top layer is read before its sense prototypes.

        A sense table reads the model this way. The prototypes come from the table's own examples
        and would give those away, so the table would be too sure of itself on new text.
        """
        options = BeforePrototypes("all")
        return self._embed(checked_texts(texts), partial(self._align, unit="token"), options)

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
        return self._embed(
            checked_token_lists(tokens),
            lambda given: Alignment.by_given(given, split(given)),
            options,
        )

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

    def _align(self, text: str, unit: Unit) -> Alignment:
        tokens = self._network.tokenizer.split(text)
        if unit == "word":
            return Alignment.by_word(text, tokens)
        return Alignment(text, tokens, tokens.offsets)

    def _embed(
        self, items: Sequence[T], align: Callable[[T], Alignment], options: Options
    ) -> list[Embedding]:
        *layers, _, dim = options.shape(self._model.manifest, 1)
        alignments: dict[int, Alignment] = {}
        embeddings: dict[int, Embedding] = {}

        def tokenised() -> Iterator[Numbered]:
            for index in longest_first(list(map(len, items))):
                aligned = alignments[index] = align(items[index])
                if not aligned.tokens.spellings:
                    finish(index, aligned.tokens, [])
                yield index, aligned.tokens

        def finish(index: int, _: Tokens, windows: Iterable[Halves]) -> None:
            aligned = alignments[index]
            shape = (*layers, len(aligned.offsets), dim)
            vectors = _unit_vectors(aligned, windows, options, shape)
            embeddings[index] = Embedding(aligned.units(), aligned.offsets, vectors)

        def spare_bytes(index: int) -> int:
            # The result's pages are only allocated as they are written. By then, a long text has
            # freed as much of this spare memory, so using half the result adds little to the peak.
            return 4 * math.prod(layers) * len(alignments[index].offsets) * dim // 2

        run_in_batches(self._network, tokenised(), options, finish, spare_bytes)
        return [embeddings[index] for index in range(len(items))]

    @property
    def _network(self) -> OnnxNetwork:
        """An unpickled embedder starts at first use, where an error can reach its caller.

        An error while unpickling would kill a `multiprocessing` worker, and hang its pool.
        """
        if self._running is None:
            self._running = self._start()
        return self._running

    def _start(self) -> OnnxNetwork:
        threads = self._threads or usable_cpus()
        return start_on(
            self._device_choice,
            lambda device: started_network(self._model, device, threads, self._precision),
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model's files, so it also opens where the folder does not exist."""
        return vars(self) | {"_model": ModelCopy(self._model), "_running": None}

    def __copy__(self) -> Self:
        """Nothing in an embedder changes its results, so copies share the running network."""
        copied = object.__new__(type(self))
        vars(copied).update(vars(self))
        return copied

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()


def embed_poolings(
    embedder: Embedder, texts: Iterable[str], poolings: Sequence[Pooling], options: Options
) -> Floats:
    """Several poolings of each text, from one run of the network. Not part of the public API.

    Returns (texts, poolings, dim), or (texts, poolings, layers, dim) with `layer="all"`.
    """
    for pooling in poolings:
        check_choice("pooling", pooling, Pooling)
    texts, network = checked_texts(texts), embedder._network
    *layers, _, dim = options.shape(network.manifest, 1)
    pooled = np.zeros((len(texts), len(poolings), *layers, dim), np.float32)

    split = partial(network.tokenizer.split, offsets=False)
    tokenised = ((index, split(texts[index])) for index in longest_first(list(map(len, texts))))

    def finish(index: int, tokens: Tokens, windows: Iterable[Halves]) -> None:
        if options.unit == "word":
            windows = unit_means(windows, tokens.tokens_per_word())
        pooled[index] = pool(windows, poolings, options).reshape(pooled.shape[1:])

    layer_count = len(options.layer_weights(network.manifest))
    if all(options.can_pool_first(pooling, layer_count) for pooling in poolings):
        pool_in_batches(network, tokenised, options, poolings, pooled)
    else:
        run_in_batches(network, tokenised, options, finish)
    return options.scaled(pooled)


def count_tokens(embedder: Embedder, texts: Iterable[str]) -> list[int]:
    """Each text's number of tokens, at less cost than `tokenize`. Not part of the public API."""
    split = embedder._network.tokenizer.split
    return [len(split(text, offsets=False).spellings) for text in texts]


def _unit_vectors(
    aligned: Alignment, windows: Iterable[Halves], options: Options, shape: tuple[int, ...]
) -> Floats:
    """One text's (..., units, dim) result. A unit with no token gets zeros."""
    filled = None
    if aligned.offsets is not aligned.tokens.offsets:
        counts = aligned.token_counts()
        filled = np.flatnonzero(counts)
        windows = unit_means(windows, counts[filled])
    vectors, rows = None, slice(0, 0)
    for halves in windows:
        merged = options.scaled(options.merged(halves))
        if merged.shape == shape:  # the usual case, which then needs no second copy
            vectors = merged
            continue
        vectors = np.zeros(shape, np.float32) if vectors is None else vectors
        rows = slice(rows.stop, rows.stop + rows_in(halves))
        vectors[..., rows if filled is None else filled[rows], :] = merged
    return np.zeros(shape, np.float32) if vectors is None else vectors
