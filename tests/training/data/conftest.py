import pytest

from koelmo.model.folder import ModelFolder
from koelmo.training.data.corpus import Corpus, write_corpus
from koelmo.training.data.sources import Source


@pytest.fixture
def prepared(tiny, corpus, tmp_path):
    tokenizer = ModelFolder(tiny).tokenizer()
    write_corpus([Source(corpus)], tokenizer, tmp_path)
    return Corpus(tmp_path, tokenizer)
