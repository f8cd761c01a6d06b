"""koelmo and its dependencies leave nothing behind in the user's home folder."""

import os
import subprocess
import sys

import pytest

from tests.running import KOELMO


def environment_of_a_new_user(home):
    """onnxruntime is also quiet where it detects a CI service, so those variables go too."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return kept | {"HOME": str(home), "USERPROFILE": str(home)}


def test_a_command_writes_nothing_in_an_empty_home(tmp_path):
    command = [*KOELMO, "compare", "배", "배를 탔다", "배를 먹었다"]
    subprocess.run(command, env=environment_of_a_new_user(tmp_path), cwd=tmp_path, check=True)
    assert list(tmp_path.rglob("*")) == []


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
