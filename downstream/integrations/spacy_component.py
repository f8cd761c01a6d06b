"""A spaCy component that gives tokens, spans and docs their contextual vectors.

The vectors are kept in `doc.tensor`, which spaCy itself slices, copies and serialises. Hooks make
`vector` and `similarity` read it. Without them spaCy prefers a pipeline's static vectors, and calls
two tokens identical when they are spelt alike, whatever they mean. `NoStaticVectors` stops that
for a doc that has lost its hooks.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import srsly
from spacy.attrs import ORTH
from spacy.tokens import Doc, Span, Token
from spacy.vectors import Vectors
from spacy.vocab import Vocab

from koelmo.model.arrays import Floats
from koelmo.model.embedding import span_vectors
from koelmo.model.folder import MODELS, ModelCopy
from koelmo.model.options import Merge, Options
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, embedder_for, own_copy


class ContextualVectors:
    """A saved pipeline holds a copy of the model, so that its vectors never change."""

    def __init__(
        self,
        model: ModelSource,
        layer: Any,
        merge: Merge,
        alpha: float,
        device: DeviceChoice,
        threads: int | None,
    ) -> None:
        if layer == "all":
            raise ValueError("spaCy holds one vector per token, so layer cannot be 'all'")
        self._options = Options(layer, merge, alpha)
        self._source, self._device, self._threads = model, device, threads

    @property
    def model_id(self) -> str:
        return self._model().manifest.id

    def __call__(self, doc: Doc) -> Doc:
        [doc] = self.pipe([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        options = self._options
        embedder = embedder_for(self._model(), self._device, self._threads)
        remaining = iter(docs)
        while batch := list(islice(remaining, batch_size)):
            texts = [doc.text for doc in batch]
            embeddings = embedder.embed(
                texts, layer=options.layer, merge=options.merge, alpha=options.alpha
            )
            for doc, embedding in zip(batch, embeddings, strict=True):
                vectors = span_vectors(embedding, [(t.idx, t.idx + len(t)) for t in doc])
                doc.tensor = vectors  # type: ignore[assignment]  # spaCy's stub says float64
                yield _with_hooks(doc)

    def restore(self, doc: Doc) -> Doc:
        """Puts back what serialising a doc drops: its hooks and, in a DocBin, its tensor."""
        has_tensor = doc.tensor.shape == self._options.shape(self._model().manifest, len(doc))
        return _with_hooks(doc) if has_tensor else self(doc)

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        MODELS.write(path, self._model().files())

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> Self:
        self._source = own_copy(path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return bytes(srsly.msgpack_dumps(self._model().files()))

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._source = own_copy(srsly.msgpack_loads(content))
        return self

    def _model(self) -> ModelCopy:
        # Opened late: when spaCy loads a saved pipeline, the folder in its config may be gone.
        if not isinstance(self._source, ModelCopy):
            self._source = own_copy(self._source)
        return self._source


class NoStaticVectors(Vectors):  # type: ignore[misc]
    """An empty table, under which `similarity` always compares the rows of `doc.tensor`.

    spaCy answers 1 if two tokens agree in the table's `attr`, which it reads for each in turn.
    It gives no other say over a doc that it has joined or loaded.
    """

    @classmethod
    def install(cls, vocab: Vocab) -> None:
        if type(vocab.vectors) is Vectors and not vocab.vectors.size:
            vocab.vectors = cls(strings=vocab.strings)

    @property
    def attr(self) -> Any:
        return super().attr if self.size else _SpellingOnce()


class _SpellingOnce:
    """The id of the spelling when it is first read, and of no attribute after that."""

    def __init__(self) -> None:
        self._ids = iter([int(ORTH)])

    def __int__(self) -> int:
        return next(self._ids, 0)


def _with_hooks(doc: Doc) -> Doc:
    NoStaticVectors.install(doc.vocab)  # a pickle brings back a plain table
    for hooks in (doc.user_hooks, doc.user_span_hooks, doc.user_token_hooks):
        hooks.update(vector=vector, has_vector=has_vector, similarity=similarity)
    return doc


# A pickled Doc names the three functions below, so they keep their names and their module.


def vector(item: Doc | Span | Token) -> Floats:
    rows = np.atleast_2d(np.asarray(item.tensor))
    mean: Floats = rows.sum(axis=0) / max(len(rows), 1)
    return mean


def has_vector(item: Doc | Span | Token) -> bool:
    return bool(np.asarray(item.tensor).any())


def similarity(item: Doc | Span | Token, other: Doc | Span | Token) -> float:
    """The cosine, or 0 where either has no vector."""
    first, second = np.asarray(item.vector), np.asarray(other.vector)
    norms = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / norms) if norms else 0.0
