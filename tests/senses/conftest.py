import pytest

from koelmo import SenseTagger


@pytest.fixture(scope="session")
def tagger(device):
    return SenseTagger.load(device=device)
