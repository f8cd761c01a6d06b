"""The scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from koelmo.downstream.features.ngrams import dense_ngram_count, dense_ngrams, fit_dense_ngrams
from koelmo.downstream.features.text_vectors import checked_column, emphasis, text_vectors
from koelmo.model.arrays import Floats
from koelmo.model.config import Pooling, Precision
from koelmo.model.options import Layer, Merge, check_choice
from koelmo.model.public import public
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, embedder_for, own_copy


@public("koelmo.downstream")
class ElmoVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts into dense features. Use it in place of `TfidfVectorizer`.

    `layer`, `merge` and `pooling` are `Embedder`'s; "all" and a tuple of poolings put their vectors
    side by side. `emphasis` stretches the directions in which the fitted texts differ most, and
    `ngrams` adds up to 1,000 features of spelling. With both off, the features are the unit-length
    pooled vectors. Fitting copies the model, so that a stored pipeline outlives it.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        layer: Layer = None,
        merge: Merge = "concat",
        pooling: Pooling | Sequence[Pooling] = "mean",
        emphasis: bool = True,
        ngrams: bool = True,
        device: DeviceChoice = "auto",
        threads: int | None = None,
        precision: Precision = "float32",
    ) -> None:
        self.model = model
        self.layer = layer
        self.merge = merge
        self.pooling = pooling
        self.emphasis = emphasis
        self.ngrams = ngrams
        self.device = device
        self.threads = threads
        self.precision = precision

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Floats:
        if not (texts := checked_column(X)):
            raise ValueError("there is no text to fit on")
        self._model = own_copy(self.model)
        vectors = self._vectors(texts)
        _, _, layers, dim = vectors.shape
        stems = [f"layer{layer}_" for layer in range(layers)] if layers > 1 else [""]
        names = [
            f"elmo_{p}_{stem}{k}" for p, stem, k in product(self._poolings(), stems, range(dim))
        ]
        self._emphasis = emphasis(vectors.reshape(len(texts), -1)) if self.emphasis else None
        self._ngrams = fit_dense_ngrams(texts if self.ngrams else [])
        self._names = names + [f"ngrams_{k}" for k in range(dense_ngram_count(self._ngrams))]
        self.model_id_ = self._model.manifest.id
        return self._features(vectors, texts)

    def transform(self, X: Iterable[str]) -> Floats:
        check_is_fitted(self)
        texts = checked_column(X)
        return self._features(self._vectors(texts), texts)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        check_is_fitted(self)
        return np.array(self._names, dtype=object)

    def _poolings(self) -> list[Pooling]:
        poolings: list[Any] = (
            [self.pooling] if isinstance(self.pooling, str) else list(self.pooling)
        )
        for pooling in poolings or [""]:
            check_choice("pooling", pooling, Pooling)
        return poolings

    def _vectors(self, texts: list[str]) -> Floats:
        embedder = embedder_for(self._model, self.device, self.threads, self.precision)
        return text_vectors(embedder, texts, self.layer, self.merge, self._poolings())

    def _features(self, vectors: Floats, texts: list[str]) -> Floats:
        flat = vectors.reshape(len(texts), np.prod(vectors.shape[1:]))
        meaning = flat if self._emphasis is None else flat @ self._emphasis
        return np.hstack([meaning, dense_ngrams(self._ngrams, texts)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
