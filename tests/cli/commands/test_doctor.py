import os
import sys

import numpy as np
import pytest

from koelmo.cli.commands import doctor
from koelmo.model import DeviceError, Embedder
from tests.running import koelmo


@pytest.fixture
def findings(tiny, capsys, monkeypatch):
    monkeypatch.setattr(doctor, "_SECONDS_TIMED", 0)

    def run(*flags):
        koelmo("doctor", "--model", tiny, *flags)
        return dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())

    return run


def with_cuda(monkeypatch, start):
    """`start` turns a CPU's embedder into what loading on CUDA gives."""
    load = Embedder.load

    def loading(model, device, threads):
        return (start if device == "cuda" else lambda same: same)(load(model, "cpu", threads))

    monkeypatch.setattr(Embedder, "load", loading)


def test_it_reports_the_install_and_its_device(findings, embedder, device):
    found = findings("--device", device)
    assert f"numpy {np.__version__}" in found["Packages"]
    assert found["Model"] == embedder.model_id
    assert found["Device"].startswith(f"{device}, as ")
    assert found["Parity"].startswith("ok")
    assert int(found["Rate"].split()[0].replace(",", "")) > 0


def test_an_unusable_gpu_is_explained_and_fails_only_if_it_was_asked_for(findings, monkeypatch):
    def refuse(_):
        raise DeviceError("CUDA cannot be used: the driver is too old")

    with_cuda(monkeypatch, refuse)
    assert findings()["Device"] == "cpu, as CUDA cannot be used: the driver is too old"
    with pytest.raises(SystemExit, match="the driver is too old"):
        findings("--device", "cuda")


@pytest.mark.parametrize("error", [1e-3, np.nan])
def test_a_device_that_gives_other_vectors_fails(findings, monkeypatch, capsys, error):
    def distort(embedder):
        pooled = embedder.embed_pooled
        embedder.embed_pooled = lambda texts: pooled(texts) + error
        return embedder

    with_cuda(monkeypatch, distort)
    with pytest.raises(SystemExit, match="are wrong"):
        findings()
    assert "Parity   FAILED" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_it_names_the_card(findings, tmp_path, monkeypatch):
    (program := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho name; echo NVIDIA L4\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert findings("--device", "cpu")["GPU"] == "name; NVIDIA L4"
