import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from koelmo.model import Embedder
from koelmo.model.embedder import embed_poolings
from koelmo.model.options import Options
from koelmo.model.runtime import batch_run, onnx_network
from koelmo.model.runtime.device_memory import BatchLimits
from tests.model.helpers import close
from tests.networks import torch_layers
from tests.samples import sentences

POOLINGS = ["mean", "max", "last"]
# The run of unknown characters is one word that covers several small windows.
TEXT = " ".join([*sentences(8), "똠뷁" * 60, *sentences(5, seed=1)])


def test_a_text_longer_than_a_batch_agrees_with_torch(embedder, tiny):
    text = " ".join(sentences(170))
    [e] = embedder.embed([text], layer="all")
    assert len(e.tokens) > 2 * onnx_network.BATCH_TOKENS["cpu"]
    close(e.vectors, torch_layers(tiny, text))


@pytest.fixture(scope="module", params=["tiny", "imported"])
def whole_and_windowed(request, tiny, imported):
    folder = {"tiny": tiny, "imported": imported}[request.param]
    whole, windowed = (Embedder.load(folder, "cpu", threads=2) for _ in range(2))
    windowed._network.limits = BatchLimits(7, 2)  # or the joint layer's margin, where that is more
    return whole, windowed


@pytest.mark.parametrize("layer", [None, 0, 1, "average", "all"])
def test_windows_change_no_result(whole_and_windowed, layer, monkeypatch):
    monkeypatch.setattr(batch_run, "_MIN_SPARE_BYTES", 1)  # so that most windows are recomputed
    whole, windowed = whole_and_windowed
    for merge, unit in product(["concat", "weighted", "forward", "backward"], ["token", "word"]):
        options = Options(layer, merge, 0.3, unit)
        [expected], [actual] = (e.embed([TEXT], **vars(options)) for e in (whole, windowed))
        close(actual.vectors, expected.vectors)
        [pooled] = embed_poolings(windowed, [TEXT], POOLINGS, options)
        close(pooled[0], expected.vectors.mean(-2))
        close(pooled[1], expected.vectors.max(-2))
        close(pooled[2], whole.embed_pooled([TEXT], pooling="last", **vars(options))[0])


def test_given_tokens_and_blanks_keep_their_rows_across_windows(whole_and_windowed):
    tokens = ["", *TEXT.replace("다 ", "다  ").split(" "), " "]
    [expected], [actual] = (e.embed_tokens([tokens], normalize=True) for e in whole_and_windowed)
    close(actual.vectors, expected.vectors)
    assert len(actual.vectors) == len(tokens)


def test_a_last_window_of_any_length_works(whole_and_windowed):
    whole, windowed = whole_and_windowed
    texts = [" ".join("은행배나무" * 14)[: 2 * count] for count in range(63, 70)]
    close(*(np.vstack([e.vectors for e in m.embed(texts)]) for m in (windowed, whole)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak resident memory from /proc")
def test_pooled_memory_is_level_and_token_vectors_cost_little_more_than_the_result():
    """In a process of its own, since most of the memory is onnxruntime's and not Python's."""
    code = """
import re
from koelmo.model import Embedder

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

embedder = Embedder.load(device="cpu", threads=1, precision="int8")
text = "은행에서 대출을 받았다. " * 5000
options = {"pooling": "max", "layer": "all", "unit": "word"}
embedder.embed_pooled([text[: len(text) // 4]], **options)
open("/proc/self/clear_refs", "w").write("5")  # forgets the peak so far
before = peak()
embedder.embed_pooled([text], **options)
pooling = peak() - before
[e] = embedder.embed([text])
print(pooling / e.vectors.nbytes, (peak() - before) / e.vectors.nbytes)"""
    pooling, tokens = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
    assert pooling < 0.7  # holding every layer of every token would be 4
    assert 0.5 < tokens < 1.5


@pytest.mark.parametrize("steps", [1, 7, 33, 70])
def test_the_joint_layers_tiles_change_no_result(embedder, monkeypatch, steps):
    texts = [TEXT, TEXT[:-9], "배"]
    whole = embedder.embed(texts)
    monkeypatch.setattr(onnx_network, "_JOINT_TILE_STEPS", steps)
    close(*(np.vstack([e.vectors for e in found]) for found in (embedder.embed(texts), whole)))
