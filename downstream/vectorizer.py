"""The scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from koelmo.downstream.models import ModelSource, embedder_for, in_parts, own_copy
from koelmo.model.config import Pooling
from koelmo.model.device import DeviceChoice
from koelmo.model.options import Layer, Merge, Options, check_choice
from koelmo.model.stage import Floats
from koelmo.model.validation import checked_texts


class ElmoVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Texts to dense features, where `TfidfVectorizer` stood.

    `layer` and `merge` are `Embedder`'s, and `layer="all"` puts the layers side by side. So does a
    tuple of poolings. Fitting learns nothing from the texts: it takes a copy of the model, so that
    a stored pipeline gives the same features whatever model a later release bundles.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        layer: Layer = "all",
        merge: Merge = "concat",
        pooling: Pooling | Sequence[Pooling] = "mean",
        device: DeviceChoice = "auto",
        threads: int | None = None,
    ) -> None:
        self.model = model
        self.layer = layer
        self.merge = merge
        self.pooling = pooling
        self.device = device
        self.threads = threads

    def fit(self, X: Iterable[str] | None = None, y: object = None) -> Self:
        self._model = own_copy(self.model)
        self.model_id_ = self._model.manifest.id
        self.get_feature_names_out()  # refuses a bad setting
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Floats:
        return self.fit().transform(X)

    def transform(self, X: Iterable[str]) -> Floats:
        if getattr(X, "ndim", 1) == 2 and X.shape[1] == 1:  # type: ignore[attr-defined]
            X = np.asarray(X)[:, 0]  # as a ColumnTransformer passes ["text"]
        texts, poolings = checked_texts(X), self._poolings()
        features = np.zeros((len(texts), len(self.get_feature_names_out())), np.float32)
        embedder = embedder_for(self._model, self.device, self.threads)
        start = 0
        for part in in_parts(texts):
            # The network runs once, however many poolings there are.
            apart = embedder.embed(part, layer=self.layer)
            for row, embedding in enumerate(apart, start):
                if embedding.tokens:
                    features[row] = self._pooled(embedding.vectors, poolings)
            start += len(part)
        return features

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        if not hasattr(self, "model_id_"):
            self.fit()
        *layers, _, dim = Options(self.layer, self.merge).shape(self._model.manifest, 1)
        stems = [f"layer{layer}_" for layer in range(layers[0])] if layers else [""]
        names = product(self._poolings(), stems, range(dim))
        return np.array([f"elmo_{pooling}_{stem}{k}" for pooling, stem, k in names], dtype=object)

    def _poolings(self) -> list[Pooling]:
        poolings: list[Pooling] = (
            [self.pooling] if isinstance(self.pooling, str) else list(self.pooling)
        )
        for pooling in poolings or [""]:
            check_choice("pooling", pooling, Pooling)
        return poolings

    def _pooled(self, vectors: Floats, poolings: list[Pooling]) -> Floats:
        options = Options(merge=self.merge)
        both = dict(zip(("forward", "backward"), np.split(vectors, 2, axis=-1), strict=True))
        halves = {direction: both[direction] for direction in options.directions}
        return np.concatenate([options.pooled(halves, pooling) for pooling in poolings], axis=None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = False
        return tags
