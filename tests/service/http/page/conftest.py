"""A real browser, and a real server with the bundled model."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.service.http.page.helpers import Server, settle

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
GLOSSARY = "word,definition,example\n뷁뷁이,<b>우리 회사</b>의 마스코트,뷁뷁이 인형을 샀다\n"


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=not is_root, args=[*QUIET, ONLY_LOOPBACK]
        )


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    glossary = tmp_path_factory.mktemp("glossary") / "glossary.csv"
    glossary.write_text(GLOSSARY, encoding="utf-8")
    server = Server()
    server.start("--glossary", glossary)
    yield server
    server.stop()


@pytest.fixture
def own_server():
    """Not started yet, so that a test can give its own flags."""
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def tab(browser):
    """An empty tab. A script's error or a request to another host fails the test."""
    tab, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    tab.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture
def page(tab, server):
    tab.goto(server.address)
    settle(tab)
    return tab
