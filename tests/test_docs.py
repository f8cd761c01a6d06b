"""Runs each page's examples in order, in a copy of `docs/examples`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from koelmo.model import Embedder
from tests import elmo_files
from tests.running import ROOT, served

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"(?<!-->\n)^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M
)


@pytest.fixture(scope="module")
def address():
    with served() as client:
        yield str(client.base_url)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples_run_and_print_what_is_shown(page, address, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/examples", tmp_path / "examples"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    elmo_files.write(Path.cwd())
    names = {}
    for language, code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        code = code.replace("http://127.0.0.1:8000", address)
        if language == "python":
            exec(code, names)
            continue
        printed = "".join(subprocess.check_output(["bash", "-ec", code], encoding="utf-8").split())
        # Numbers are shown cut short, and "..." stands for the rest.
        assert re.search(".*".join(map(re.escape, "".join(shown.split()).split("..."))), printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_scores_are_those_of_the_bundled_model():
    assert Embedder.load().model_id in (ROOT / "docs/quality.md").read_text("utf-8")
