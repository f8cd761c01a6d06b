"""The path that CUDA takes, on the CPU, with a stand-in for the device's memory."""

import numpy as np
import onnxruntime
import pytest
from onnxruntime import InferenceSession, IOBinding

from koelmo.model import DeviceError, Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.runtime.device_memory import MIN_BATCH_TOKENS, BatchLimits
from koelmo.model.runtime.session import Session
from tests.model.helpers import close
from tests.samples import sentences

TEXTS = [*sentences(150), " ".join(sentences(40)), " ".join(sentences(150))]


@pytest.fixture
def bound(tiny, monkeypatch):
    monkeypatch.setattr(Session, "uses_io_binding", staticmethod(lambda device: True))
    return Embedder.load(tiny, "cpu", threads=1)


def limit_memory(monkeypatch, tokens):
    """A run fails as onnxruntime's does, if an output has more than that many tokens."""

    def run(self, binding, options):
        real(self, binding, options)
        shape = binding.get_outputs()[0].shape()
        if len(shape) == 3 and shape[0] * shape[1] > tokens:
            raise RuntimeError("Failed to allocate memory for requested buffer of size 1048576")

    real = InferenceSession.run_with_iobinding
    monkeypatch.setattr(InferenceSession, "run_with_iobinding", run)


def test_batches_shrink_when_memory_runs_out(embedder, bound, monkeypatch, caplog):
    limit_memory(monkeypatch, 2 * MIN_BATCH_TOKENS)
    for actual, expected in zip(bound.embed(TEXTS), embedder.embed(TEXTS), strict=True):
        close(actual.vectors, expected.vectors)
    close(bound.embed_pooled(TEXTS), embedder.embed_pooled(TEXTS))
    assert "ran out of memory" in caplog.text


def test_no_memory_at_all_is_a_clear_error_and_the_embedder_lives_on(embedder, bound):
    with pytest.MonkeyPatch.context() as patch:
        limit_memory(patch, 0)
        with pytest.raises(DeviceError, match="GPU is out of memory"):
            bound.embed(TEXTS)
    close(bound.embed_pooled(TEXTS), embedder.embed_pooled(TEXTS))


def test_only_ids_go_up_and_pooled_vectors_come_down(bound, monkeypatch):
    bound.embed_pooled(TEXTS)  # their spellings are now cached
    up, down = [], []
    upload, download = IOBinding.bind_cpu_input, onnxruntime.OrtValue.numpy
    monkeypatch.setattr(
        IOBinding, "bind_cpu_input", lambda self, n, x: up.append(x.nbytes) or upload(self, n, x)
    )
    monkeypatch.setattr(
        onnxruntime.OrtValue, "numpy", lambda self: down.append(x := download(self)) or x
    )
    pooled = bound.embed_pooled(TEXTS)
    tokens = sum(map(len, bound.tokenize(TEXTS)))
    assert 0 < sum(up) / tokens < 120  # one float32 vector of this small model has 256 bytes
    assert pooled.nbytes <= sum(x.nbytes for x in down) < 1.2 * pooled.nbytes


def test_batches_follow_the_free_memory():
    config = ModelFolder(None).manifest.network
    sizes = (0, 2**29, 2**33, 2**37)
    limits = [BatchLimits.fitted(32_768, config, free) for free in sizes]
    assert (np.diff([limit.tokens * limit.in_flight for limit in limits]) > 0).all()
    assert (limits[0].tokens, limits[-1].tokens) == (MIN_BATCH_TOKENS, 32_768)
