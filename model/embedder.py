"""Text in, vectors out. The server, the batch job and the tasks all get their vectors here."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from koelmo.model.arrays import Floats, Halves
from koelmo.model.config import Pooling, Precision
from koelmo.model.embedding import Embedding, Token
from koelmo.model.errors import DeviceError
from koelmo.model.folder import ModelCopy, ModelFolder
from koelmo.model.options import Layer, Merge, Options, Unit, check_choice
from koelmo.model.pooling import pool, rows_in, unit_means
from koelmo.model.runtime.batching import run_in_batches
from koelmo.model.runtime.device import Device, DeviceChoice, start_on
from koelmo.model.runtime.onnx_network import OnnxNetwork
from koelmo.model.runtime.threads import usable_cpus
from koelmo.model.text.alignment import Alignment
from koelmo.model.text.validation import checked_texts, checked_token_lists

_CHARACTERS_PER_CHUNK = 500_000  # bounds the memory of pooling a very long list
_OVERHEAD_PER_TEXT = 30  # in characters, so that a chunk of tiny texts is bounded too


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
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise ValueError(f"threads must be a whole number of 1 or more, not {threads!r}")
        self._model = copy.copy(model)
        self._model.path = model.path.absolute()  # pickling reads it again, perhaps after a chdir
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

        "int8" is faster on a CPU, but a text's vectors then shift a little with its batch.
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
        *layers, _, dim = options.shape(self._model.manifest, 1)
        vectors = [np.zeros((*layers, len(a.offsets), dim), np.float32) for a in alignments]

        def write(index: int, windows: Iterable[Halves]) -> None:
            aligned, filled = alignments[index], None
            if aligned.offsets is not aligned.tokens.offsets:
                counts = aligned.token_counts()
                filled = np.flatnonzero(counts)  # a unit with no token keeps its zeros
                windows = unit_means(windows, counts[filled])
            rows = slice(0, 0)
            for halves in windows:
                rows = slice(rows.stop, rows.stop + rows_in(halves))
                merged = options.scaled(options.merged(halves))
                vectors[index][..., rows if filled is None else filled[rows], :] = merged

        # The result's pages are only allocated as they are written. By then, a long text has freed
        # as much of this spare memory, so using it adds little to the peak.
        run_in_batches(
            self._network,
            [aligned.tokens for aligned in alignments],
            options,
            write,
            spare_bytes=lambda index: vectors[index].nbytes // 2,
        )
        return [
            Embedding(a.units(), a.offsets, v) for a, v in zip(alignments, vectors, strict=True)
        ]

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
            lambda device: OnnxNetwork(self._model, device, threads, self._precision),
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

    def pool_chunk(chunk: slice) -> None:
        split = [network.tokenizer.split(text, offsets=False) for text in texts[chunk]]

        def write(index: int, windows: Iterable[Halves]) -> None:
            if options.unit == "word":
                windows = unit_means(windows, split[index].tokens_per_word())
            pooled[chunk.start + index] = pool(windows, poolings, options)

        only_pooling = poolings[0] if len(poolings) == 1 else None
        run_in_batches(network, split, options, write, pooling=only_pooling)

    for chunk in _chunks(texts):
        pool_chunk(chunk)
    return options.scaled(pooled)


def count_tokens(embedder: Embedder, texts: Iterable[str]) -> list[int]:
    """Each text's number of tokens, at less cost than `tokenize`. Not part of the public API."""
    split = embedder._network.tokenizer.split
    return [len(split(text, offsets=False).spellings) for text in texts]


def _chunks(texts: Sequence[str]) -> Iterator[slice]:
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += len(text) + _OVERHEAD_PER_TEXT
        if size >= _CHARACTERS_PER_CHUNK or stop == len(texts):
            yield slice(start, stop)
            start, size = stop, 0
