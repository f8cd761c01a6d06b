import pytest

from tests.running import koelmo
from tests.samples import write_lines
from tests.service.batch.helpers import LINES


@pytest.fixture
def embed(tiny, tmp_path, monkeypatch, device):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "in.txt", LINES)
    return lambda *arguments: koelmo("embed", *arguments, "--model", tiny, "--device", device)
