from itertools import count, islice

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from koelmo import find
from koelmo.formats.text import read_lines
from koelmo.senses.search import matches
from tests.running import shared_data
from tests.senses.fragments import TEXTS

WORDS = "은행 배 눈 수 것 나 무엇 정부 아주 놓다 쓰다 하다 되다 주다"
WORDS += " 걷다 살다 모르다 돕다 그렇다 가지다"


def assert_agrees(tagger, texts, words):
    tagged = tagger.tag(texts)
    for lemma in words:
        found = [(m.row, m.start, m.end, m.entry) for m in find(lemma, texts, tagger=tagger)]
        uses = ((row, w) for row, some in enumerate(tagged) for w in some if w.lemma == lemma)
        assert found == [(row, w.start, w.end, w.entry) for row, w in uses], lemma


@settings(max_examples=25)
@given(st.lists(TEXTS, max_size=4))
def test_it_gives_exactly_the_taggers_uses(tagger, texts):
    assert_agrees(tagger, texts, ["은행", "배", "놓다", "살다", "정책", "정부", "주무시다"])


def test_it_does_on_the_corpus_too(tagger):
    lines = list(islice(read_lines(shared_data("corpus/chatbot.txt.xz")), 0, 6000, 20))
    assert_agrees(tagger, lines, WORDS.split())


def test_a_misspelt_word_takes_a_thorough_search(tagger):
    assert [match.start for match in find("찌개", ["김치 찌게"], thorough=True, tagger=tagger)] == [
        3
    ]


@pytest.mark.parametrize(
    ("word", "sense", "texts"),
    [
        ("은행", "銀杏", ["은행에서 대출을 받았다", "길에 떨어진 은행을 밟았다"]),
        ("바람", "애정", ["바람이 세게 분다", "남편이 바람이 나서 이혼했다"]),
        ("깨지다", "85871.1", ["약속이 깨졌다", "달걀이 깨졌다"]),
    ],
)
def test_a_sense_selects_an_entry_or_one_definition(tagger, word, sense, texts):
    [match] = find(word, texts, sense=sense, tagger=tagger)
    assert (match.row, match.confidence >= 0.5, match.word.lemma) == (1, True, word)


def test_it_reads_any_iterable_lazily_and_numbers_its_rows(monkeypatch):
    monkeypatch.setattr(matches, "TEXTS_PER_BATCH", 4)
    endless = ("은행에 갔다" if row % 5 == 0 else "" for row in count())
    assert [match.row for match in islice(find("은행", endless), 3)] == [0, 5, 10]


def test_bad_arguments_are_refused_at_the_call(tagger):
    for misleading in (
        "은행에 갔다",
        {"은행": "은행에 갔다"},
        pandas.DataFrame({"은행": ["은행"]}),
    ):
        with pytest.raises(TypeError, match="list of strings"):
            find("은행", misleading, tagger=tagger)
    with pytest.raises(ValueError, match="not both"):
        find("은행", [], sense="銀杏", like=["은행을 구웠다"], tagger=tagger)
