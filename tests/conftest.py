import os

import pytest
from hypothesis import settings

from koelmo.model import Embedder
from tests import elmo_files, object_store, samples
from tests.running import koelmo, served

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")
os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1,localhost"
object_store.keep_away_from_amazon()


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", choices=["cpu", "cuda"], help="where models run")


def pytest_configure(config):
    if config.getoption("numprocesses", None):  # the workers inherit it, and so share the cores
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    return samples.write_lines(path, samples.sentences(1000))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, corpus, device):
    """The folder of a model trained from nothing, by the real command."""
    out = tmp_path_factory.mktemp("models") / "tiny"
    koelmo("train", corpus, "--out", out, "--preset", "tiny", "--epochs", 4, "--device", device)
    return out


@pytest.fixture(scope="session")
def embedder(tiny, device):
    return Embedder.load(tiny, device)


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """The folder of an original ELMo model with random weights."""
    folder = tmp_path_factory.mktemp("elmo")
    koelmo("import-elmo", *elmo_files.write(folder), "--out", folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def server(tiny, device):
    with served("--model", tiny, "--device", device) as client:
        yield client
