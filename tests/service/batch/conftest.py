import pytest

from koelmo.formats.s3 import location
from koelmo.service.batch.job import run_job
from koelmo.service.batch.predictions import PredictionWork
from koelmo.service.batch.request import Request
from koelmo.service.batch.work import Work
from tests.object_store import minio
from tests.running import koelmo
from tests.samples import write_lines
from tests.service.batch.helpers import LINES, LengthTask


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, which holds `in.txt`."""
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "in.txt", LINES)
    return tmp_path


@pytest.fixture
def embed(tiny, folder, device):
    return lambda *arguments: koelmo("embed", *arguments, "--model", tiny, "--device", device)


@pytest.fixture
def predict(folder):
    def run(source, output, task=None, min_confidence=0.0, only=(), **more):
        work = PredictionWork(task or LengthTask(), min_confidence, only)
        return run_job(Request(location(source), location(output), **more), work)

    return run


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(Work, "characters_per_block", 20)
