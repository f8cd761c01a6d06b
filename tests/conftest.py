import os
import shutil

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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=not is_root, args=[*quiet, only_loopback]
        )


@pytest.fixture
def tab(browser):
    """An empty tab. A script's error or a request to another host fails the test."""
    tab, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    local = ("http://127.0.0.1:", "file:")
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    tab.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    yield tab
    tab.close()
    assert faults == []
