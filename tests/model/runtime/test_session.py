import numpy as np
import pytest

from koelmo.model import DeviceError, Embedder, ModelError
from koelmo.model.runtime.session import Session


def test_bound_inputs_and_outputs_give_the_same_vectors(tiny, monkeypatch):
    """The path that CUDA takes, on the CPU."""
    texts = ["배", "은행에서 대출을 받았다", "은행 " * 1500]
    plain = Embedder.load(tiny, "cpu")
    monkeypatch.setattr(Session, "uses_io_binding", staticmethod(lambda device: True))
    bound = Embedder.load(tiny, "cpu")
    for ours, theirs in zip(*(e.embed(texts, layer="all") for e in (bound, plain)), strict=True):
        np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-6)
    for pooling in ("mean", "max", "last"):
        for options in ({}, {"layer": "all", "merge": "backward"}, {"layer": "average"}):
            ours, theirs = (
                e.embed_pooled(texts, pooling=pooling, **options) for e in (bound, plain)
            )
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_int8_is_close_to_float32_and_refuses_what_it_cannot_run(tiny, embedder, imported):
    texts = ["배", "은행에서 대출을 받았다", "은행 " * 1500]
    rounded, exact = Embedder.load(tiny, precision="int8"), embedder
    vectors = [
        np.vstack([e.vectors for e in m.embed(texts, layer=2, normalize=True)])
        for m in (rounded, exact)
    ]
    assert 0.99 < np.multiply(*vectors).sum(1).min() < 1 - 1e-6
    with pytest.raises(DeviceError, match="only on the CPU"):
        Embedder.load(tiny, "cuda", precision="int8")
    with pytest.raises(ModelError, match="no int8 form"):
        Embedder.load(imported, precision="int8")
