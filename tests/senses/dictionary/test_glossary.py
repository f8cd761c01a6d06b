import pytest

from koelmo.downstream import SenseTagger, TaskError
from koelmo.senses.dictionary.entries import bundled_dictionary
from koelmo.senses.dictionary.glossary import read_glossary
from tests.running import ROOT
from tests.samples import write_lines

HEADER = "word,definition,example"


@pytest.mark.slow  # a glossary with new words loads a second Kiwi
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
            ("glossary:캐나다:1", "noun", 1),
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
