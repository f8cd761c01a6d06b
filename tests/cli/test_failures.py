import subprocess
import sys


def test_a_missing_extra_is_named_in_one_line(corpus, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from koelmo.cli.main import main; main()"
    command = [sys.executable, "-c", code, "train", corpus, "--out", tmp_path]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert 'pip install ".[train]"' in line
