import subprocess
import sys


def test_a_command_imports_no_other_command():
    code = """
import atexit, sys
atexit.register(lambda: print([name for name in sys.modules if ".commands." in name]))
from koelmo.cli.main import main
main()"""
    printed = subprocess.check_output([sys.executable, "-c", code, "serve", "--help"], text=True)
    assert "--max-texts" in printed
    assert printed.splitlines()[-1] == "['koelmo.cli.commands.serve']"
