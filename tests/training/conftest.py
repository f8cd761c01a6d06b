import pytest


@pytest.fixture
def continuing(tiny, corpus):
    """A command that skips the slow preparation, and whose result is repeatable."""
    return ["train", corpus, "--from", tiny, "--threads", 1, "--device", "cpu"]
