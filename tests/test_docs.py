"""Runs each page's examples in order, in a copy of `docs/examples`.

Whatever an example prints must be shown in a `text` block directly below it. A block that is
one `koelmo serve` command starts that server, which the rest of its page then talks to.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from koelmo.model import Embedder
from tests import elmo_files
from tests.running import ROOT, served

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"(?<!-->\n)^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M
)
ADDRESS = "http://127.0.0.1:8000"


@pytest.fixture
def own_server():
    with ExitStack() as servers:
        yield lambda flags: str(servers.enter_context(served(*shlex.split(flags))).base_url)


@pytest.fixture(scope="module")
def plain_server():
    with served() as client:
        yield str(client.base_url)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples_run_and_print_what_is_shown(
    page, own_server, request, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/examples", tmp_path / "examples"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    elmo_files.write(Path.cwd())
    names, address = {}, None
    for language, code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        if serving := re.fullmatch(r"koelmo serve (.*)\n", code):
            address = own_server(serving[1])
            continue
        if ADDRESS in code:
            code = code.replace(ADDRESS, address or request.getfixturevalue("plain_server"))
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        else:
            printed = subprocess.check_output(["bash", "-ec", code], encoding="utf-8")
        assert matches(shown, printed), f"{code}\nprinted:\n{printed[:2000]}"


def matches(shown, printed):
    """The whole output must be shown, apart from white space and what "..." stands for."""
    parts = "".join(shown.split()).split("...")
    gaps = [r"[\d.e-]*" if part[-1:].isdigit() else ".*" for part in parts[:-1]]  # in a number
    pattern = "".join(re.escape(part) + gap for part, gap in zip(parts, [*gaps, ""], strict=True))
    return bool(re.fullmatch(pattern, "".join(printed.split())))


def test_an_example_that_shows_no_output_may_print_none():
    assert not matches("", "surprise")
    assert not matches("0.88", "0.88 and more")
    assert matches("[0.1..., ...]", "[0.123,\n 0.456]")
    assert not matches("[0.1..., 0.2...]", "[0.123, 0.456, 0.234]")


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_scores_are_those_of_the_bundled_model():
    assert Embedder.load().model_id in (ROOT / "docs/quality.md").read_text("utf-8")
