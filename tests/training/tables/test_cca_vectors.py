import random

import numpy as np
import pytest

from koelmo.model.text.terms import term_rows
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.data.corpus import Corpus, write_corpus
from koelmo.training.data.sources import Source
from koelmo.training.tables.cca_vectors import cca_vectors
from tests.samples import write_lines

PRAISE, BLAME = ["좋다", "최고", "안 싫다", "추천"], ["싫다", "최악", "안 좋다", "실망"]


FILLER = ["영화", "배우", "음악", "그냥", "정말", "오늘"]


WORDS = sorted({word for term in PRAISE + BLAME + FILLER for word in term.split()})


TOKENIZER = Tokenizer.from_scores([(word, -1.0, -1.0) for word in WORDS], folds={})


PIECES = len(TOKENIZER.pieces)


def reviews(count):
    rng = random.Random(0)
    for tone in [PRAISE, BLAME] * (count // 2):
        first, last = rng.choices(tone, weights=[3, 3, 1, 3], k=2)
        yield " ".join([first, *rng.choices(FILLER, k=5), last])


def corpus_of(folder, *files):
    sources = [
        Source(write_lines(folder / f"{number}.txt", lines), weight=weight)
        for number, (lines, weight) in enumerate(files)
    ]
    write_corpus(sources, TOKENIZER, folder)
    return Corpus(folder, TOKENIZER)


def last_row(keys, text):
    return term_rows(keys, np.array([TOKENIZER.piece_id(w) for w in text.split()]), PIECES)[-1]


def test_terms_of_one_tone_agree_and_a_negation_changes_sides(tmp_path):
    keys, vectors = cca_vectors(corpus_of(tmp_path, (reviews(2000), 1)), 500, 1, 10**6, seed=0)
    praise, blame = (vectors[[last_row(keys, term) for term in tone]] for tone in (PRAISE, BLAME))
    assert min((praise @ praise.T).min(), (blame @ blame.T).min()) > (praise @ blame.T).max()


def test_a_small_table_keeps_the_commonest_terms_of_the_heavier_file(tmp_path):
    corpus = corpus_of(tmp_path, (["영화 배우"] * 3000, 1), (["음악 최고"] * 500, 20))
    keys, _ = cca_vectors(corpus, 4, 2, 1000, seed=0)
    assert {last_row(keys, term) for term in ("음악", "최고", "음악 최고")} == {1, 2, 3}
    assert last_row(keys, "영화 배우") == 0


@pytest.mark.parametrize("lines", [["영화"], ["뷁 뷁 뷁 뷁 뷁"], ["영화 배우 음악 그냥 정말"] * 3])
def test_a_corpus_with_nothing_to_learn_gives_a_usable_table(tmp_path, lines):
    keys, vectors = cca_vectors(corpus_of(tmp_path, (lines, 1)), 500, 16, 10**6, seed=0)
    assert vectors.shape == (len(keys), 16)
    assert np.isfinite(vectors).all()
    assert not vectors[0].any()
