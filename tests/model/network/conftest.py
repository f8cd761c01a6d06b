import pytest

from koelmo.model.folder import ModelFolder


@pytest.fixture
def tokenizer(tiny):
    return ModelFolder(tiny).tokenizer()
