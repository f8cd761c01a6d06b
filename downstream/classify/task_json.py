"""What `task.json` records of a classifier."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from koelmo.downstream.classify.targets import Label
from koelmo.downstream.features.ngram_table import LONGEST_NGRAM
from koelmo.downstream.features.text_vectors import text_vectors
from koelmo.downstream.saved import DistinctList
from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.config import Pooling
from koelmo.model.folder import Manifest


class Features(BaseModel):
    """The pooled vectors that a classifier reads."""

    layer: Literal["all"]
    merge: Literal["concat"]
    poolings: list[Pooling] = Field(min_length=1)

    def of(self, texts: list[str], embedder: Embedder) -> Floats:
        """(texts, poolings * layers, dim)."""
        vectors = text_vectors(embedder, texts, self.layer, self.merge, self.poolings)
        count, poolings, layers, dim = vectors.shape
        return vectors.reshape(count, poolings * layers, dim)

    def size(self, manifest: Manifest) -> int:
        return len(self.poolings) * (manifest.network.top_layer + 1) * 2 * manifest.network.width


DEFAULT_FEATURES = Features(layer="all", merge="concat", poolings=["max", "mean"])


class ClassifierSettings(BaseModel, extra="forbid"):
    labels: DistinctList[Label] = Field(min_length=2)
    features: Features
    ngrams: list[Annotated[str, StringConstraints(min_length=1, max_length=LONGEST_NGRAM)]] | None
    # Format version 2, whose arrays also hold a threshold per label:
    fitted_on_matrix: bool = False
    label_separator: str | None = None
