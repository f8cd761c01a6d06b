import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from koelmo.cli.failures import CLOSED_PIPE_STATUS, reported
from koelmo.downstream import TaskError
from tests.running import KOELMO

GENERATE = ["generate", "배를", "--tokens", "1", "--device", "cpu"]


def test_a_missing_extra_is_named_in_one_line(corpus, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from koelmo.cli.main import main; main()"
    command = [sys.executable, "-c", code, "train", corpus, "--out", tmp_path]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert 'pip install ".[train]"' in line


@pytest.mark.parametrize(
    ("error", "last_line"),
    [
        (TaskError("no labels"), "Error: no labels"),
        (FileNotFoundError(2, "No such file", "a.txt"), "Error: a.txt: No such file"),
        (ModuleNotFoundError(name="ray.data"), 'pip install ".[ray]"'),
        (ModuleNotFoundError("not in any extra", name="other"), "not in any extra"),
        (KeyError("a bug"), "KeyError: 'a bug'"),
    ],
)
def test_any_error_exits_with_the_given_status(error, last_line, capsys):
    with pytest.raises(SystemExit) as stopped, reported(status=2):
        raise error
    assert stopped.value.code == 2
    assert capsys.readouterr().err.endswith(f"{last_line}\n")


def test_a_command_keeps_the_status_that_it_chose():
    with pytest.raises(typer.Exit) as stopped, reported(status=2):
        raise typer.Exit(1)
    assert stopped.value.exit_code == 1


@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["fails at the end", "fails in print"])
def test_a_closed_pipe_ends_a_command_quietly(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run([*KOELMO, *GENERATE], stdout=writer, stderr=subprocess.PIPE, env=env)
    os.close(writer)
    assert (done.returncode, done.stderr) == (CLOSED_PIPE_STATUS, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_fails_in_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*KOELMO, *GENERATE], stdout=full, stderr=subprocess.PIPE, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "No space left" in line


def test_a_closed_pipe_is_quiet_on_windows_too(monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit) as stopped, reported(status=2):
        raise OSError(errno.EINVAL, "Invalid argument")
    assert (stopped.value.code, capsys.readouterr().err) == (CLOSED_PIPE_STATUS, "")
    with pytest.raises(SystemExit, match=r"a\?.txt"), reported():
        raise OSError(errno.EINVAL, "Invalid argument", "a?.txt")
