import json
import logging
from pathlib import Path
from types import SimpleNamespace

import onnxruntime
import pytest

from koelmo.model import DeviceError, Embedder
from koelmo.model.runtime import device


@pytest.fixture
def no_cuda(tiny):
    if Embedder.load(tiny).device == "cuda":
        pytest.skip("this machine has CUDA")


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


@pytest.fixture
def driver_and_both_wheels(monkeypatch):
    monkeypatch.setattr(device, "ctypes", SimpleNamespace(CDLL=lambda name: None))
    monkeypatch.setattr(device, "_installed", lambda name: True)
    monkeypatch.setattr(device.metadata, "version", lambda name: "1.32.0")


@pytest.mark.usefixtures("driver_and_both_wheels")
def test_under_a_cpu_onnxruntime_the_cpu_works_and_the_remedy_is_given(tiny, monkeypatch, caplog):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    remedy = "pip install --force-reinstall --no-deps onnxruntime-gpu==1.32.0"
    with caplog.at_level(logging.INFO):
        assert Embedder.load(tiny).embed_pooled(["배"]).any()
    assert remedy in caplog.text
    with pytest.raises(DeviceError, match=remedy):
        Embedder.load(tiny, "cuda")


@pytest.mark.usefixtures("driver_and_both_wheels")
def test_a_gpu_wheel_that_was_installed_last_is_used_and_prints_nothing(monkeypatch, capsys):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [device.CUDA_PROVIDER])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcublas"))
    assert device.start_on("auto", lambda chosen: chosen) == "cuda"
    assert capsys.readouterr().out == ""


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
