"""Each kind of word that is easily misread. The sentences were written for these tests."""

import pytest


def read(tagger, marked, **options):
    """The longest word that starts at the bracket, idioms aside."""
    [words] = tagger.tag([marked.replace("[", "")], **options)
    here = (w for w in words if w.start == marked.index("[") and w.pos != "관용구")
    return next(here, None)


@pytest.mark.parametrize(
    ("text", "lemmas"),
    [
        ("안녕히 [주무세요", "주무시다"),
        ("많이 [드세요", "들다 드시다"),
        ("어머니 [계세요?", "계시다"),
        ("서울에 [사는 친구", "살다"),
        ("가게에서 과자를 [사는 친구", "사다"),
        ("하늘을 [나는 새", "날다"),
        ("[政府가 발표했다", "정부"),
        ("위원회의 [심\n의를 거쳤다", "심의"),
        ("새 [정 책을 발표했다", "정책"),
        ("돈이 [업써요", "없다"),
        ("김치 [찌게", "찌개"),
        ("[괜찬아요", "괜찮다"),
        ("[몇일 걸려요", "며칠"),
        ("정말 [어의없다", "어이없다"),
        ("[케익을 샀다", "케이크"),
        ("[학교(学校)에 갔다", "학교"),
        ("#맛집 #[은행 다녀옴", "은행"),
        ("상에 [놨다", "놓다"),
    ],
)
def test_the_lemma_is_the_one_that_was_meant(tagger, text, lemmas):
    word = read(tagger, text)
    assert (word.lemma in lemmas.split(), word.source) == (True, "learners")


@pytest.mark.parametrize(
    ("text", "pos"),
    [
        ("[아주 좋다", "부사"),
        ("[그 사람이 왔다", "관형사"),
        ("[그는 학생이다", "대명사"),
        ("사과가 [셋 있다", "수사"),
        ("[아이고, 힘들다", "감탄사"),
    ],
)
def test_every_word_class_is_tagged(tagger, text, pos):
    assert read(tagger, text).pos == pos


@pytest.mark.parametrize(
    "text",
    [
        "[하늘아 밥 먹어",
        "[지혜 씨가 왔다",
        "충남 [공주에 갔다",
        "박 대통령과 [김 장관이 만났다",
        "원고의 [채권이 소멸하였다",
        "사건을 원심법원에 [환송한다",
    ],
)
def test_a_name_or_an_unlisted_sense_gets_no_confident_entry_of_the_learners(tagger, text):
    word = read(tagger, text)
    assert not word or word.source != "learners" or word.confidence < 0.5


def test_a_part_takes_its_hanja_only_from_a_compound_that_fits(tagger):
    [legal], [farewell] = (
        [w for w in words if w.lemma == "환송"]
        for words in tagger.tag(["사건을 원심법원에 환송한다", "친구를 공항에서 환송했다"])
    )
    assert legal.origin != farewell.origin == "歡送"


def test_the_standard_dictionary_defines_what_the_learners_lacks(tagger):
    word = read(tagger, "[세포질에서 단백질을 만든다")
    assert (word.source, word.entry.split(":")[0], word.english) == ("standard", "standard", None)
    assert "세포" in word.gloss


def test_hanja_in_the_text_or_in_a_longer_word_decide_the_entry(tagger):
    assert read(tagger, "[은행(銀杏)에서 돈을 찾았다").origin == "銀杏"
    assert read(tagger, "銀杏([은행)에서 돈을 찾았다").origin == "銀杏"
    [words] = tagger.tag(["그는 정중히 사과했다"])
    assert [(word.lemma, word.origin, word.is_part) for word in words[-2:]] == [
        ("사과하다", "謝過하다", False),
        ("사과", "謝過", True),
    ]


def test_an_idiom_is_one_more_item_where_it_is_meant(tagger):
    text = "그는 발이 넓어서 아는 사람이 많다"
    meant, literal = tagger.tag([text, "발이 넓어서 신발이 안 맞는다"])
    [idiom] = [word for word in meant if word.pos == "관용구"]
    assert (idiom.entry, text[idiom.start : idiom.end]) == ("idiom:발이 넓다", "발이 넓")
    assert (idiom.gloss, bool(idiom.english_definition)) == (None, True)
    assert "관용구" not in [word.pos for word in literal]
    assert "발" in [word.lemma for word in meant]


def test_a_cross_reference_gives_the_definition_that_it_points_to(tagger):
    assert "→" not in read(tagger, "땅이 깊게 [패이고 갈라졌다").gloss


def test_particles_and_endings_come_only_with_grammar(tagger):
    assert read(tagger, "집[에서 쉬었다") is None
    assert read(tagger, "집[에서 쉬었다", grammar=True).pos == "조사"
    assert read(tagger, "집에서 쉬[었다", grammar=True).lemma == "-었-"
