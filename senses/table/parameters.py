"""What a sense table has learnt, and its form in a file."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, cast

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from zstandard import decompress

from koelmo.model.arrays import Floats, Ids, unit_length
from koelmo.senses.dictionary.files import compressed
from koelmo.senses.table.context import Keys

KEY_WEIGHT_STEP = 0.004
_KEYS = "definitions.classifiers.keys"


@dataclass(frozen=True)
class Quantised:
    """Rows of floats in a quarter of the memory: whole numbers, and each row's step."""

    levels: NDArray[np.int8]
    steps: NDArray[np.float16]

    @classmethod
    def of(cls, rows: Floats, levels: int) -> "Quantised":
        """`levels` counts those on each side of zero. Fewer compress better."""
        steps = np.abs(rows).max(1, keepdims=True, initial=0) / levels
        return cls((rows / steps.clip(1e-9)).round().astype(np.int8), steps.astype(np.float16))

    def __getitem__(self, rows: Ids | slice) -> Floats:
        return self.levels[rows].astype(np.float32) * self.steps[rows]

    def dot(self, rows: Ids, vectors: Floats) -> Floats:
        """Each of these rows with its own vector."""
        products: Floats = np.einsum("cd,cd->c", self.levels[rows].astype(np.float32), vectors)
        products *= self.steps[rows, 0]
        return products


@dataclass(frozen=True)
class Encoder:
    """Turns a context into a short sense vector. All words share it."""

    weights: Floats  # (context size, sense size + 1 + hidden size)
    bias: Floats
    hidden_weights: Floats  # (hidden size, sense size + 1)

    def __call__(self, contexts: Floats) -> tuple[Floats, Floats]:
        """Unit-length sense vectors, and for each a logit that it is part of a name or a typo."""
        direct, hidden = np.split(
            contexts @ self.weights + self.bias, [self.hidden_weights.shape[1]], 1
        )
        encoded = direct + np.maximum(hidden, 0) @ self.hidden_weights
        return unit_length(encoded[:, :-1]), encoded[:, -1]


@dataclass(frozen=True)
class Classifiers:
    """Each word's own linear classifier, over the sense vector and the morphemes around it."""

    weights: Quantised  # (rows, sense size)
    bias: Floats
    keys: Keys  # sorted; a key repeats for each row that it bears on
    places: NDArray[np.uint8]  # that row's place among its word's
    key_weights: NDArray[np.int8]  # in steps of `KEY_WEIGHT_STEP`


@dataclass(frozen=True)
class Ranker:
    """Weighs a definition's evidence into a logit. All words share it."""

    row_weights: Floats  # (evidence size, hidden size)
    use_weights: Floats  # for what is the same in all of a use's rows
    bias: Floats
    second_weights: Floats
    second_bias: Floats
    output_weights: Floats

    def __call__(self, of_rows: Floats, of_uses: Floats, use: Ids) -> Floats:
        hidden = of_rows @ self.row_weights
        hidden += (of_uses @ self.use_weights + self.bias)[use]
        hidden = np.maximum(hidden, 0, out=hidden) @ self.second_weights + self.second_bias
        logits: Floats = np.maximum(hidden, 0, out=hidden) @ self.output_weights
        return logits


@dataclass(frozen=True)
class Definitions:
    """What the examples say of each row."""

    centres: Quantised  # (rows, sense size): their mean direction
    counts: Floats  # (rows,): the labelled uses that were drawn at random
    classifiers: Classifiers


@dataclass(frozen=True)
class Parameters:
    encoder: Encoder
    definitions: Definitions
    other_homographs: NDArray[np.uint8]  # (words,): how many more the Standard dictionary has
    ranker: Ranker

    def to_bytes(self) -> bytes:
        arrays = dict(_arrays_in(self))
        for name in ("encoder.weights", "definitions.counts", "definitions.classifiers.bias"):
            arrays[name] = arrays[name].astype(np.float16)
        # The gaps between the sorted keys, a byte at a time: the high bytes are nearly all zero.
        gaps = np.diff(arrays[_KEYS], prepend=0).astype("<u4")
        arrays[_KEYS] = gaps.view(np.uint8).reshape(-1, 4).T
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        return compressed(safetensors.numpy.save(contiguous))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Parameters":
        arrays = safetensors.numpy.load(decompress(content))
        gaps = np.ascontiguousarray(arrays[_KEYS].T).view("<u4")[:, 0]
        arrays[_KEYS] = gaps.cumsum(dtype=np.uint32)

        def rebuilt(kind: Any, path: str = "") -> Any:
            if is_dataclass(kind):
                return cast(Any, kind)(*(rebuilt(f.type, f"{path}.{f.name}") for f in fields(kind)))
            return arrays[path[1:]].astype(np.float32) if kind is Floats else arrays[path[1:]]

        return cast(Parameters, rebuilt(cls))


def _arrays_in(part: Any, path: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """Each is named by the fields that lead to it, as in definitions.centres.steps."""
    if not is_dataclass(part):
        yield path[1:], part
        return
    for name, value in vars(part).items():
        yield from _arrays_in(value, f"{path}.{name}")
