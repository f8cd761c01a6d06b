"""koelmo and its dependencies leave nothing behind in the user's home folder."""

import os
import subprocess
import sys

import pytest

from tests.running import KOELMO, ROOT

COMPARE = ["compare", "배", "배를 탔다", "배를 먹었다"]
EXAMPLES = ROOT / "docs/examples"


def environment_of_a_new_user(home):
    """onnxruntime is also quiet where it detects a CI service, so those variables go too."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return kept | {"HOME": str(home), "USERPROFILE": str(home)}


@pytest.mark.parametrize(
    "arguments",
    [
        COMPARE,
        pytest.param([*COMPARE, "--plot", "plot.png"], marks=pytest.mark.slow),
        pytest.param(["senses", "tag", EXAMPLES / "sentences.txt"], marks=pytest.mark.slow),
        pytest.param(
            ["classify", "fit", EXAMPLES / "reviews.csv", "--out", "task"], marks=pytest.mark.slow
        ),
    ],
    ids=["onnxruntime", "matplotlib", "kiwi", "scikit-learn"],
)
def test_a_command_writes_nothing_in_an_empty_home(tmp_path, arguments):
    (home := tmp_path / "home").mkdir()
    env = environment_of_a_new_user(home)
    subprocess.run([*KOELMO, *arguments], env=env, cwd=tmp_path, check=True)
    assert list(home.iterdir()) == []
    assert list(tmp_path.glob(".*")) == []


def test_commands_switch_off_the_telemetry_of_hugging_faces_hub(tmp_path):
    code = """
import contextlib, koelmo.cli.main
with contextlib.suppress(SystemExit):
    koelmo.cli.main.main()
from huggingface_hub import constants
assert constants.HF_HUB_DISABLE_TELEMETRY
"""
    command = [sys.executable, "-c", code, "--version"]
    subprocess.run(command, env=environment_of_a_new_user(tmp_path), check=True)


@pytest.mark.parametrize(("given", "expected"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_telemetry_is_off_before_onnxruntime_loads_unless_the_user_chose(tmp_path, given, expected):
    # The hook exits at the import itself, so telemetry never starts here, whatever the setting.
    code = """
import os, sys
def stop_at_onnxruntime(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        sys.exit(print(os.environ.get("ORT_DISABLE_TELEMETRY")))
sys.addaudithook(stop_at_onnxruntime)
import koelmo.cli.main, koelmo.service.http.server
"""
    env = environment_of_a_new_user(tmp_path) | given
    assert subprocess.check_output([sys.executable, "-c", code], env=env).decode().split() == [
        expected
    ]
