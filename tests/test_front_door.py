import subprocess
import sys

import koelmo
from tests.running import ROOT


def test_importing_loads_nothing_until_a_name_is_used():
    code = """
import sys, koelmo
assert not [name for name in sys.modules if name.startswith(("numpy", "koelmo."))]
from koelmo import *"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_changelog_begins_with_this_version():
    first = (ROOT / "CHANGELOG.md").read_text("utf-8").split("\n## ")[1]
    assert first.split()[0] == koelmo.__version__
