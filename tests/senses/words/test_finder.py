import unicodedata

import pytest

from koelmo.downstream import TaskError
from koelmo.model import Embedder
from koelmo.senses.words.finder import WordFinder


@pytest.fixture(scope="module")
def bundled():
    return Embedder.load()


def marked(word, text, embedder, **options):
    [spans] = WordFinder(word).find([text], embedder, **options)
    for start, end in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("쓰다", "모자를 [썼]고 글을 [쓴]다. 쓰레기는 버렸다"),
        ("듣다", "음악을 [들]었다. 가방을 들었다"),
        ("공부하다", "열심히 [공부했]다"),
        ("은행", "한국[은행]과 [은행]권, 신한[은행], [은행]나무"),
        ("은행나무", "[은행나무] 아래"),
        ("수도", "할 수도 있지만 [수도]는 서울이다"),
        ("배", "배우가 선배와 [배]를 탔다"),
        ("차", "차이가 나는 [차]를 자동[차]라고 한다"),
        ("눈", "[눈]사람을 만들었다"),
        ("사과", "인사과에서 [사과]문을 냈다"),
        ("오늘", "[오늘] 만나자"),
        # None of these is a lemma.
        ("은행에 갔", "그는 [은행에 갔]다"),
        ("에서", "집[에서] 쉰다"),
        ("銀行", "[銀行]에 갔다"),
        ("C#", "[C#]을 배우고 C 언어도 배운다"),
        ("#맛집", "맛집 [#맛집]"),
        ("Mr. Kim", "I met [Mr. Kim] today"),
        ("AI", "[ai]는 [AI]다"),
        ("bank", "the [Bank] of the river"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_word_is_found_in_its_forms_and_compounds_alone(bundled, word, expected, form):
    text = unicodedata.normalize(form, expected.replace("[", "").replace("]", ""))
    assert unicodedata.normalize("NFC", marked(word, text, bundled)) == expected


def test_a_model_of_whole_words_finds_the_same(imported):
    embedder = Embedder.load(imported)
    assert marked("은행", "은행에 갔다", embedder) == "[은행]에 갔다"
    assert marked("bank", "a bank, a banker", embedder, anywhere=True) == "a [bank], a [bank]er"
    assert marked("bank", "a bank or a banker", embedder) == "a [bank] or a banker"
    assert marked("AI", "AI는 좋다", embedder) == "[AI]는 좋다"


def test_an_empty_word_is_refused():
    with pytest.raises(TaskError, match="empty"):
        WordFinder(" \u200b")


def test_a_verb_that_no_dictionary_has_is_found_by_its_lemma(bundled):
    assert marked("업데이트되다", "앱이 업데이트됐다", bundled) == "앱이 [업데이트됐]다"


def test_a_lemma_that_kiwi_misses_is_found_where_the_text_is_known_to_hold_it(bundled):
    assert marked("날다", "하늘을 나는 새", bundled, anywhere=True) == "하늘을 [나]는 새"
