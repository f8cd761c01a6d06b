import pytest

from koelmo import SenseTagger, find
from koelmo.downstream import TaskError
from koelmo.senses.dictionary.files import bundled_dictionary
from koelmo.senses.dictionary.glossary import read_glossary
from tests.running import ROOT
from tests.samples import write_lines

HEADER = "word,definition,example"


def test_a_glossary_adds_senses_and_words_and_leaves_the_rest():
    tagger = SenseTagger.load(glossary=ROOT / "docs/examples/glossary.csv")
    texts = {
        "보안을 위해 토큰을 새로 발급받았다": ("토큰", True),
        "예전에는 토큰을 내고 버스를 탔다": ("토큰", False),
        "새 쿠버네티스는 설정이 쉽다": ("쿠버네티스", True),
        "은행에 돈을 맡겼다": ("은행", False),
    }
    for words, (lemma, is_own) in zip(tagger.tag(list(texts)), texts.values(), strict=True):
        [word] = [word for word in words if word.lemma == lemma]
        assert word.entry.startswith("glossary:") == is_own, word
    assert tagger.fingerprint != SenseTagger.load().fingerprint


def with_glossary(tmp_path, *rows):
    return SenseTagger.load(glossary=write_lines(tmp_path / "a.csv", [HEADER, *rows]))


def test_an_added_sense_takes_only_the_uses_that_fit_it(tmp_path):
    examples = (
        "두 사건이 독립일 확률을 구한다|주사위에서 짝수가 나오는 사건|배반 사건의 확률은 더한다"
    )
    tagger = with_glossary(tmp_path, f"사건,확률에서 시행의 결과,{examples}")
    texts = [
        "동전의 앞면이 나오는 사건의 확률은 반이다",
        "경찰이 살인 사건을 수사한다",
        "이번 사건으로 많은 사람이 다쳤다",
        "그 사건은 세상을 놀라게 했다",
        "사건의 진상을 밝혀야 한다",
        "이 사건 심판청구를 기각한다",
        "두 사건은 서로 관련이 없었다고 검찰은 밝혔다",
    ]
    assert [m.row for m in find("사건", texts, sense="glossary:사건:1", tagger=tagger)] == [0]


def test_any_word_can_be_added_and_no_other_tagger_learns_it(tmp_path, tagger):
    own = with_glossary(
        tmp_path,
        "API,프로그램의 창구,API를 호출한다",
        "C#,언어,C#을 배운다",
        "겁나,아주,이거 겁나 맛있다",
        "킹받다,화나다,진짜 킹받네",
        "아예,우리 팀의 말버릇,아예 그렇게 하자",
    )
    texts = ["새 api가 C#에서 겁나 빠르다", "느려서 킹받았다"]
    lemmas = [[w.lemma for w in words if w.source == "glossary"] for words in own.tag(texts)]
    assert lemmas == [["API", "C#", "겁나"], ["킹받다"]]
    assert [(m.row, m.entry) for m in find("API", texts, tagger=own)] == [(0, "glossary:API:1")]
    assert own.tag(["아예 그렇게 하자"])[0][0].source == "glossary"
    assert all(w.source != "glossary" for words in tagger.tag(texts) for w in words)


def test_examples_may_share_a_cell_or_continue_a_row_however_the_file_was_saved(tmp_path):
    plain = [
        HEADER,
        "킹받다,화나다,진짜 킹받네",
        "킹받다,화나다,킹받아서 껐다",
        "캐나다,나라,캐나다에 갔다",
    ]
    typed = [
        "우리 용어",
        "",
        "단어;뜻;예문",
        "킹받다;화나다;진짜 킹받네",
        ";;킹받아서 껐다",
        "",
        "캐나다;나라;캐나다에 갔다",
    ]
    joined = [HEADER, "킹받다,화나다,진짜 킹받네|킹받아서 껐다", plain[-1]]
    for lines in (plain, typed, joined):
        senses = read_glossary(
            write_lines(tmp_path / "a.csv", lines, "cp949"), bundled_dictionary()
        )
        assert [(s.entry.id, s.headword[1], len(s.examples)) for s in senses] == [
            ("glossary:킹받다:1", "verb", 2),
            ("glossary:캐나다:1", "uninflected", 1),
        ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("배,,배를 탔다", "line 2: a sense needs a word and a definition"),
        ("배,뜻,", "line 2: this sense of '배' has no example"),
        ("배,뜻,밤을 먹었다", "line 2: '배' is not in the example"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(TaskError, match=message):
        SenseTagger.load(glossary=write_lines(tmp_path / "a.csv", [HEADER, row])).tag(["배"])
