import numpy as np
import pytest

from tests.model.helpers import TEXT, close
from tests.networks import torch_layers


@pytest.fixture(scope="module")
def layers(tiny):
    return torch_layers(tiny, TEXT)


def test_each_layer_choice_agrees_with_torch(embedder, layers):
    choices = {None: layers[-1], "top": layers[-1], "all": layers, "average": layers.mean(0)}
    for layer, expected in (choices | dict(enumerate(layers))).items():
        [e] = embedder.embed([TEXT], layer=layer)
        assert e.vectors.dtype == np.float32
        close(e.vectors, expected)


@pytest.mark.parametrize("layer", [1, 3, "all"])
def test_each_merge(embedder, layers, layer):
    both = layers if layer == "all" else layers[layer]
    f, b = np.split(both, 2, axis=-1)
    merges = {"sum": f + b, "mean": (f + b) / 2, "weighted": 0.2 * f + 0.8 * b}
    for merge, expected in (merges | {"concat": both, "forward": f, "backward": b}).items():
        close(embedder.embed([TEXT], layer=layer, merge=merge, alpha=0.2)[0].vectors, expected)


def test_each_pooling(embedder, layers):
    top, half = layers[-1], embedder.dim // 2
    last = np.concatenate([top[-1, :half], top[0, half:]])
    for pooling, expected in {"mean": top.mean(0), "max": top.max(0), "last": last}.items():
        close(embedder.embed_pooled([TEXT, "배"], pooling=pooling)[0], expected)
    close(embedder.embed_pooled([TEXT], layer="all")[0], layers.mean(1))
    close(
        embedder.embed_pooled([TEXT], normalize=True)[0], top.mean(0) / np.linalg.norm(top.mean(0))
    )
