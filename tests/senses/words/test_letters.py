import pytest

from koelmo.senses.dictionary.files import bundled_dictionary
from koelmo.senses.words.letters import letters_of
from koelmo.senses.words.spellings import conjugations


@pytest.mark.parametrize(
    ("word", "kept", "dropped"),
    [
        ("은행", ["한국은행이다", "은 행"], ["은하", ""]),
        ("배", ["배를 탔다", "밴 탔지"], ["바다"]),
        ("놓다", ["놨다", "거기 놔", "놓아"], ["먹었다"]),
        ("되다", ["돼요", "됐다", "된"], ["뒤"]),
        ("편하다", ["편치 않다", "편해"], ["판"]),
        ("가지다", ["갖고", "가져"], ["거지"]),
        ("이루어지다", ["이뤄지진", "이루어졌다"], ["이리"]),
        ("걷다", ["걸었다", "걷는다"], ["거기", "걸개"]),
        ("않다", ["그렇잖다", "않아"], ["좋다"]),
        ("바람피우다", ["바람을 피웠다"], ["바람이 분다"]),
    ],
)
def test_only_lines_that_may_hold_the_word_are_kept(word, kept, dropped):
    letters = letters_of(bundled_dictionary().headwords_of(word), bundled_dictionary())
    assert list(filter(letters.search, kept + dropped)) == kept


def test_every_conjugation_of_a_beginners_verb_is_kept():
    for (word, word_class), entries in bundled_dictionary().headwords.items():
        if word_class == "verb" and entries[0].level == 3:
            letters = letters_of([(word, word_class)], bundled_dictionary())
            forms = conjugations(word[:-1], ["VV" if entries[0].part_of_speech == "동사" else "VA"])
            assert all(map(letters.search, forms)), word
