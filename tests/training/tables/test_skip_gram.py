import numpy as np

from koelmo.model.arrays import unit_length
from koelmo.model.folder import ModelFolder
from koelmo.training.data.corpus import Corpus
from koelmo.training.tables.skip_gram import skip_gram
from tests.samples import MONEY, NUTS


def test_words_of_one_topic_lie_together_and_a_seed_repeats(tiny):
    corpus = Corpus(tiny / "run/corpus", ModelFolder(tiny).tokenizer())
    vectors, again = (skip_gram(corpus, 16, 300_000, seed=0) for _ in range(2))
    assert (vectors == again).all()

    words = vectors[list(map(corpus.tokenizer.piece_id, [*MONEY, *NUTS]))]
    words = unit_length(words - words.mean(0))
    nearest = (words @ words.T - 2 * np.eye(len(words))).argmax(1)
    assert (nearest < len(MONEY)).tolist() == [True] * len(MONEY) + [False] * len(NUTS)
