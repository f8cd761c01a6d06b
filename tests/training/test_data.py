import pickle
from itertools import islice, pairwise, takewhile

import numpy as np
import pytest

from koelmo.model.folder import ModelFolder
from koelmo.training import morphology
from koelmo.training.corpus import Corpus, write_corpus
from koelmo.training.order import Position, batches_from, share_of
from koelmo.training.sources import Source, find_sources
from tests.samples import write_lines


@pytest.fixture
def prepared(tiny, corpus, tmp_path):
    tokenizer = ModelFolder(tiny).tokenizer()
    write_corpus([Source(corpus)], tokenizer, tmp_path)
    return Corpus(tmp_path, tokenizer)


def turns(prepared, start=None):
    return batches_from(prepared, 300, 0, start or Position())


def test_an_epoch_reads_each_sentence_once(prepared):
    epoch = takewhile(lambda turn: turn[2] <= 1, turns(prepared))
    assert sorted(np.concatenate([turn[0] for turn in epoch])) == list(range(990))
    assert len(prepared.held_out) == 10


def test_any_position_continues_the_same_order(prepared):
    order = list(islice(turns(prepared), 120))
    for (_, position, _), (expected, _, _) in pairwise(order):
        assert next(turns(prepared, position))[0].tolist() == expected.tolist()


def test_processes_read_disjoint_batches_and_agree_on_the_position(prepared):
    shares = [list(islice(share_of(turns(prepared), rank, 3), 10)) for rank in range(3)]
    read = np.concatenate([turn[0] for share in shares for turn in share])
    assert len(set(read)) == len(read)
    assert len({share[-1][1] for share in shares}) == 1


def test_a_corpus_travels_to_a_reader_process_without_its_tokens(prepared):
    sent = pickle.dumps(prepared)
    assert len(sent) < prepared.train.codes.nbytes
    assert pickle.loads(sent).train[5].tolist() == prepared.train[5].tolist()


def names(tags):
    return [" ".join(morphology._NAMES.split()[tag - 1] for tag in roles) for roles in tags]


def test_each_piece_learns_its_own_tag_and_its_words():
    morphemes = [(1, "NNG"), (3, "XSV"), (3, "EP"), (4, "EF"), (5, "SF")]
    assert names(morphology.token_tags([" 공", "부", "했", "다", "."], morphemes)) == [
        *["NNG NNG XSV EF"] * 2,
        "XSV NNG XSV EF",
        "EF NNG XSV EF",
        "SF SF SF SF",
    ]


def test_only_a_sample_is_tagged(prepared):
    morphology.write_tags(prepared, len(prepared.train.codes) // 9)
    tags = morphology.Tags(prepared.folder)
    tagged = [tags.of(n, len(prepared.train[n])) for n in range(990)]
    assert 90 <= sum(sentence.any() for sentence in tagged) <= 110
    assert names(tagged[0])[-1] == "SF SF SF SF"


def test_a_table_gives_its_texts_alone(tmp_path):
    table = write_lines(tmp_path / "a.csv", ["id;의견", '1;"좋다', '정말"', "", "2;싫다"], "cp949")
    [source] = find_sources([table], {}, column="의견")
    assert list(source.lines()) == ["좋다", "정말", "싫다"]
