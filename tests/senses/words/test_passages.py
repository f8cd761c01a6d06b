from hypothesis import given
from hypothesis import strategies as st

from koelmo.senses.words.passages import _passage_spans

PIECES = st.sampled_from(
    ["은행에서 대출을 받았다. ", "가" * 700, "a" * 900, " ", "\n", "배 " * 300]
)


@given(st.lists(PIECES, max_size=12).map("".join))
def test_passages_cover_a_text_in_order_and_are_bounded(text):
    passages = [text[start:end] for start, end in _passage_spans(text)]
    assert "".join(passages) == text
    assert all(0 < len(passage) <= 1000 for passage in passages)


def test_a_paragraph_is_cut_into_sentences_and_a_line_is_not():
    sentence = "은행에서 대출을 받아 집을 샀다. "
    assert len(list(_passage_spans(sentence * 3))) == 1
    assert {end - start for start, end in _passage_spans(sentence * 30)} == {len(sentence)}
