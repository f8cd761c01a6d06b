import subprocess
import sys

import pytest

from koelmo.model.runtime import onnx_network
from koelmo.model.runtime.session import Session
from tests.model.helpers import TEXT, close
from tests.networks import torch_layers
from tests.samples import sentences


def test_a_text_longer_than_a_batch_is_exact(embedder, tiny):
    text = " ".join(sentences(170))
    [e] = embedder.embed([text], layer="all")
    assert len(e.tokens) > 2 * onnx_network.BATCH_TOKENS["cpu"]
    close(e.vectors, torch_layers(tiny, text))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak resident memory from /proc")
@pytest.mark.parametrize("space", ["", " "])
def test_a_very_long_line_is_embedded_whole_in_bounded_memory(tiny, space):
    """In a process of its own, since most of the memory is onnxruntime's and not Python's."""
    code = f"""
import re
from koelmo.model import Embedder

def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

embedder, text = Embedder.load({str(tiny)!r}, "cpu"), ("은행에서{space}" * 12_500)[:50_000]
open("/proc/self/clear_refs", "w").write("5")  # forgets the peak of loading
before = peak_bytes()
[e] = embedder.embed([text])
assert "".join(e.tokens) == text.replace(" ", "")
print((peak_bytes() - before) / e.vectors.nbytes)"""
    assert 1 < float(subprocess.check_output([sys.executable, "-c", code])) < 10


def test_only_what_is_asked_for_is_computed(embedder, monkeypatch):
    embedder.embed([TEXT])  # its tokens are now cached
    runs, run = [], Session.run
    monkeypatch.setattr(Session, "run", lambda self, **given: runs.append(1) or run(self, **given))
    for options, stages in [({"layer": 0}, 0), ({"layer": 1, "merge": "forward"}, 1), ({}, 5)]:
        runs.clear()
        embedder.embed([TEXT], **options)
        assert len(runs) == stages
