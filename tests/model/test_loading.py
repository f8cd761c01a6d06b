import json
import logging
import os
import shutil
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy

from koelmo.model import DeviceError, Embedder, ModelError, device
from koelmo.model.folder import WEIGHTS, ModelCopy, ModelFolder
from koelmo.model.stage import Stage


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copy", ignore=shutil.ignore_patterns("run"))


@pytest.fixture
def no_cuda(tiny):
    if Embedder.load(tiny).device == "cuda":
        pytest.skip("this machine has CUDA")


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


@pytest.mark.parametrize("name", [WEIGHTS, "tokenizer.json", "forward_1.onnx", "config.json"])
def test_a_cut_off_or_missing_file_is_named(copy, name):
    os.truncate(copy / name, 100)
    with pytest.raises(ModelError, match=name):
        Embedder.load(copy)
    (copy / name).unlink()
    with pytest.raises(ModelError, match=name):
        Embedder.load(copy)


@pytest.mark.parametrize("name", ["forward_stack.layers.1.carry", "encoder.symbols.weight"])
def test_a_nan_weight_is_an_error_at_load(tiny, name):
    folder = ModelFolder(tiny)
    weights = safetensors.numpy.load(folder.read(WEIGHTS))
    weights[name].flat[-1] = np.nan
    with pytest.raises(ModelError, match="NaN"):
        Embedder(ModelCopy(folder, safetensors.numpy.save(weights)), "cpu", 1)


def test_a_newer_format_asks_for_an_upgrade(copy):
    config = json.loads((copy / "config.json").read_bytes())
    (copy / "config.json").write_text(json.dumps(config | {"format_version": 2}))
    with pytest.raises(ModelError, match="Upgrade koelmo"):
        Embedder.load(copy)


@pytest.mark.usefixtures("no_cuda")
def test_cuda_fails_clearly_and_auto_says_what_it_chose(tiny, caplog):
    with pytest.raises(DeviceError, match="CUDA cannot be used"):
        Embedder.load(tiny, "cuda")
    with caplog.at_level(logging.INFO):
        assert Embedder.load(tiny).device == "cpu"
    assert "Running on the CPU" in caplog.text


@pytest.mark.usefixtures("no_cuda")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnxruntimes_own_fall_back_is_caught(tiny, monkeypatch):
    monkeypatch.setattr(device, "_load_cuda", lambda: None)  # as if there were a driver
    with pytest.raises(DeviceError):
        Embedder.load(tiny, "cuda")


def test_two_onnxruntime_wheels_are_named(tiny, monkeypatch):
    monkeypatch.setattr(device, "_installed", lambda _: True)
    with pytest.raises(DeviceError, match="both installed"):
        Embedder.load(tiny, "cuda")


def test_bound_inputs_and_outputs_give_the_same_vectors(tiny, monkeypatch):
    """The path that CUDA takes, on the CPU."""
    texts = ["배", "은행에서 대출을 받았다", "은행 " * 1500]
    plain = Embedder.load(tiny, "cpu")
    monkeypatch.setattr(Stage, "binds", staticmethod(lambda device: True))
    bound = Embedder.load(tiny, "cpu")
    for ours, theirs in zip(*(e.embed(texts, layer="all") for e in (bound, plain)), strict=True):
        np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-6)
    for pooling in ("mean", "max", "last"):
        for options in ({}, {"layer": "all", "merge": "backward"}, {"layer": "average"}):
            ours, theirs = (
                e.embed_pooled(texts, pooling=pooling, **options) for e in (bound, plain)
            )
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_every_recurrent_layer_runs_on_the_chosen_device(tiny, tmp_path, monkeypatch, request):
    chosen, sessions = request.config.getoption("--device"), []

    class Profiled(onnxruntime.InferenceSession):
        def __init__(self, graph, options, *more, **named):
            options.enable_profiling = True
            options.profile_file_prefix = str(tmp_path / str(len(sessions)))
            super().__init__(graph, options, *more, **named)
            sessions.append(self)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Profiled)
    Embedder.load(tiny, chosen)
    events = [
        e.get("args", {})
        for s in sessions
        for e in json.loads(Path(s.end_profiling()).read_bytes())
    ]
    providers = [event["provider"] for event in events if event.get("op_name") == "LSTM"]
    assert providers == [f"{chosen.upper()}ExecutionProvider"] * 4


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


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_follow_the_affinity(tiny):
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    load = f"from koelmo.model import Embedder; print(Embedder.load({str(tiny)!r}).threads)"
    assert python(f"{pin}; {load}") == "1"


def test_serving_and_features_import_no_torch(tiny):
    code = f"""
import sys, koelmo.cli.main, koelmo.service.http.server, koelmo.service.batch.job
from koelmo.downstream import TextClassifier
TextClassifier({str(tiny)!r}).fit(["좋다", "싫다"], [1, 0])
print("torch" in sys.modules)"""
    assert python(code) == "False"


def test_a_dropped_embedder_frees_its_memory_at_once(tiny):
    embedder = Embedder.load(tiny, "cpu")
    embedder.embed(["그는 은행에 갔다"])
    parts = [weakref.ref(embedder._runtime), weakref.ref(embedder._runtime.tokenizer)]
    del embedder
    assert [part() for part in parts] == [None, None]
