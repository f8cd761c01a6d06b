import random

import numpy as np
import pytest

from koelmo.model.arrays import unit_length
from koelmo.model.text.terms import Terms
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.data.corpus import Corpus, write_corpus
from koelmo.training.data.sources import Source
from koelmo.training.tables.topic_vectors import topic_vectors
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


def learnt(corpus, max_terms, dim, tokens=10**6, documents=()):
    words = np.random.default_rng(0).normal(0, 0.1, (PIECES, 12)).astype(np.float32)
    words[:2] = 0  # the reserved pieces
    return topic_vectors(corpus, words, max_terms, dim, tokens, 0, documents)


def last_row(keys, text):
    return Terms(keys, PIECES).rows(np.array([TOKENIZER.piece_id(w) for w in text.split()]))[-1]


def test_terms_of_one_tone_agree_and_a_negation_changes_sides(tmp_path):
    keys, vectors = learnt(corpus_of(tmp_path, (reviews(10_000), 1)), 500, 8)
    praise, blame = (
        unit_length(vectors[[last_row(keys, term) for term in tone]]) for tone in (PRAISE, BLAME)
    )
    assert min((praise @ praise.T).min(), (blame @ blame.T).min()) > (praise @ blame.T).max()


def test_a_small_table_keeps_every_piece_and_then_the_commonest_bigrams(tmp_path):
    corpus = corpus_of(tmp_path, (["영화 배우"] * 500, 1), (["음악 최고"] * 300, 2))
    keys, _ = learnt(corpus, PIECES + 1, 2, tokens=1000)
    assert last_row(keys, "음악 최고") == PIECES
    assert last_row(keys, "영화 배우") == last_row(keys, "배우") == TOKENIZER.piece_id("배우")


def test_words_that_share_only_a_document_agree_if_the_file_has_documents(tmp_path):
    rng, subjects = random.Random(0), [FILLER[:3], FILLER[3:]]
    lines = [" ".join([rng.choice(subjects[n // 100 % 2])] * 6) for n in range(10_000)]
    corpus = corpus_of(tmp_path, (lines, 1))

    def least_cosine_within_a_subject(documents):
        keys, vectors = learnt(corpus, PIECES, 8, documents=documents)
        groups = [unit_length(vectors[[last_row(keys, w) for w in words]]) for words in subjects]
        return min((group @ group.T).min() for group in groups)

    assert least_cosine_within_a_subject(["0.txt"]) > 0.5 > least_cosine_within_a_subject([])


@pytest.mark.parametrize("lines", [["영화"], ["뷁 뷁 뷁 뷁 뷁"], ["영화 배우 음악 그냥 정말"] * 3])
def test_a_corpus_with_nothing_to_learn_gives_a_usable_table(tmp_path, lines):
    keys, vectors = learnt(corpus_of(tmp_path, (lines, 1)), 500, 16)
    assert vectors.shape == (len(keys), 16)
    assert np.isfinite(vectors).all()
    assert not vectors[0].any()
