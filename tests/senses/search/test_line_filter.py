import pytest

from koelmo.senses.search.line_filter import LineFilter
from koelmo.senses.words.finder import WordFinder


@pytest.mark.parametrize(
    ("word", "kept", "dropped"),
    [
        ("은행", ["한국은행이다"], ["은 행", ""]),
        ("배", ["배를 탔다", "🙂배"], ["배우가 나왔다", "배경이 좋다"]),
        ("쓰다", ["썼다", "씁니다", "쓴 약", "써라"], ["먹었다"]),
        ("걷다", ["걸었다", "걷는다"], ["뛰었다"]),
        ("짓다", ["집을 지었다"], ["집을 샀다"]),
        ("돕다", ["도왔다", "도운 사람"], ["도시"]),
    ],
)
def test_only_lines_that_may_hold_the_word_are_kept(word, kept, dropped):
    assert LineFilter(WordFinder(word)).keep(kept + dropped) == list(range(len(kept)))
