"""A real browser, and a real server with the bundled model."""

import pytest

from tests.service.http.page.helpers import Server, settle

GLOSSARY = "word,definition,example\n뷁뷁이,<b>우리 회사</b>의 마스코트,뷁뷁이 인형을 샀다\n"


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
def page(tab, server):
    tab.goto(server.address)
    settle(tab)
    return tab
