"""What a released version stored must open whole in this one."""

import json
import tarfile
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from tests.running import koelmo
from tests.service.test_batch_job import content
from tests.stored.make import JOBS, answers, embed


@pytest.fixture(autouse=True, params=["version-1"])
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def test_models_and_tasks_answer_as_they_did():
    now = answers()
    for name, then in json.loads(Path("answers.json").read_bytes()).items():
        assert then
        assert_allclose(now[name], then, atol=1e-4, err_msg=name)


def test_a_checkpoint_exports_and_trains_on():
    koelmo("export", "model", "--out", "again", "--name", "model")
    assert Embedder.load("again").model_id == Embedder.load("model").model_id
    koelmo("train", "corpus.txt", "--out", "model", "--resume", "--epochs", 3)
    assert ModelFolder("model").manifest.training["progress"]["epochs"] >= 3


@pytest.mark.parametrize(("output", "flags"), JOBS.items())
def test_a_finished_job_is_known_and_a_cut_one_resumes(output, flags, caplog):
    caplog.set_level("INFO", "koelmo")
    embed(output, *flags, "--resume")
    assert "already complete" in caplog.text
    assert Path(f"cut-{output}.partial").is_dir()
    embed(f"cut-{output}", *flags, "--resume")
    assert content(Path(f"cut-{output}")) == content(Path(output))
