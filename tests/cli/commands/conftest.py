import pytest

from tests.running import koelmo
from tests.samples import labelled, sentences, write_lines


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        capsys.readouterr()
        koelmo(*arguments)
        return capsys.readouterr().out.splitlines()

    return run


@pytest.fixture
def table(tmp_path):
    rows = map(";".join, zip(*labelled(30), strict=True))
    return write_lines(tmp_path / "table.CSV", ["모은 문장", "", "문장;라벨", *rows], "cp949")


@pytest.fixture
def new(tmp_path):
    return write_lines(tmp_path / "new.txt", ["", *sentences(2, seed=5)])
