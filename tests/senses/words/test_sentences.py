import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.senses.words.sentences import sentence_spans

PIECES = ["은행에서 대출을 받았다. ", "가" * 700, "a" * 900, " ", "\n", "배 " * 300]


def sentences(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_sentences_cover_a_text_in_order_and_are_bounded(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(0 < len(sentence) <= 1000 for sentence in sentences(text))


@pytest.mark.parametrize(
    "expected",
    [
        "배를 탔다. |배가 아팠다.",
        "섬에 갔다… |배가 아팠다\r|약을 먹었다",
        "은행\n|나무\n|사과",
        "위원회의 심 \n  의를 거쳤다",
        "왔니?|응, 왔어",
        '"가자!" |그가 말했다',
        "1. 2024. 3. 5. 회의는 3.5시간 걸렸다",
        "밥을 먹었다\n|비가 왔다",
        "위원회의 심\n의를 거쳤다",
    ],
)
def test_a_sentence_ends_at_a_stop_or_a_line_end_but_not_in_a_date_or_a_word(expected):
    assert sentences(expected.replace("|", "")) == [part.strip() for part in expected.split("|")]
