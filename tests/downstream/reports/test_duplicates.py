import pytest

from koelmo.downstream.reports.duplicates import Duplicates
from tests.samples import sentences

TEXT = "배송이 너무 늦어서 환불을 요청했는데 아직도 답이 없네요 OK"


@pytest.mark.parametrize(
    "other",
    [TEXT, TEXT.replace(" ", ""), TEXT.lower() + "!!!", TEXT + " ㅠㅠㅠㅠ", "진짜 " + TEXT],
)
def test_small_edits_make_a_near_duplicate(other):
    assert Duplicates([TEXT, "전혀 다른 문장입니다", other]).pairs() == [(0, 2)]


@pytest.mark.parametrize(
    "texts", [["정말 재미있다", "정말 재미없다"], ["100원", "1000원"], [":)", ":("], ["😀", "😡"]]
)
def test_short_texts_that_mean_different_things_are_not(texts):
    assert Duplicates(texts).pairs() == []


def test_a_template_does_not_chain_all_texts_into_one_group():
    texts = [f"{TEXT} {TEXT} 주문 번호 {number}" for number in range(200)]
    groups = Duplicates([*texts, *sentences(5), texts[7]]).groups().tolist()
    assert 1 < max(map(groups.count, groups)) <= 21
    assert groups[-1] == groups[7]
