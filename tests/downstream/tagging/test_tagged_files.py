import unicodedata

import pytest

from koelmo.downstream.tagging.tagged_files import read_examples
from koelmo.formats.errors import FileError
from tests.samples import conllu, write_lines

# Here ⇥ is a tab and ⏎ ends a line.
WORDS = "김 민수는 부산에 산다", [("김 민수는", "PER"), ("부산에", "LOC")]
NAMES = "김 민수는 부산에 산다", [("김 민수", "PER"), ("부산", "LOC")]
WORD_TAGS = list(zip(WORDS[0].split(), ["B-PER", "I-PER", "B-LOC", "O"], strict=True))
CHARACTER_TAGS = "B-PER I-PER I-PER I-PER O O B-LOC I-LOC O O O O"


def rows(form, pairs=WORD_TAGS):
    return "".join(form.format(w=w, t=t, n=n, z=n - 1) + "⏎" for n, (w, t) in enumerate(pairs, 1))


def characters(form, space=" "):
    letters = [space if letter == " " else letter for letter in NAMES[0]]
    return rows(form, zip(letters, CHARACTER_TAGS.split(), strict=True))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        lines = content.replace("⇥", "\t").split("⏎")
        examples, _ = read_examples(write_lines(tmp_path / "a.txt", lines), **options)
        for example in examples:
            assert all(example.text[s.start : s.end] == s.text for s in example.spans)
        return [(e.text, [(s.text, s.label) for s in e.spans]) for e in examples]

    return read


@pytest.mark.parametrize(
    ("top", "sentence"),
    [
        ("", rows("{w}⇥{t}")),
        ("", unicodedata.normalize("NFD", rows("{w} {t}"))),
        ("", rows("  {w}   {t} ")),
        ("", rows("{w}⇥{t}⇥")),
        ("", rows("{w},{t}")),
        ("", rows('"{w}";"{t}"')),
        ("", rows("{t}⇥{w}")),
        ("", rows("{n}⇥{w}⇥{t}")),
        ("", rows("{z} {w} NNG {t}")),
        ("", rows("{w}⇥{t}⇥NNG")),
        ("", "# sent_id = 1⏎# text = 비타민 B⏎" + rows("{n}⇥{w}⇥{t}⇥-⇥-")),
        ("", "# 비타민 B⏎" + rows("{w} {t}")),
        ("", rows("{n}⇥{w}⇥_⇥X⇥_⇥_⇥0⇥_⇥_⇥{t}")),
        ("", "1⇥김⇥PER_B⏎2⇥민수는⇥PER_I⏎3⇥부산에⇥LOC_B⏎4⇥산다⇥-⏎"),
        ("", "김⇥NNP⇥B-PER⏎민수는⇥I-PER⏎부산에⇥NNP⇥메모⇥B-LOC⏎산다⇥VV⇥O⏎"),
        ("", "김 민수는⇥B-PER⏎부산에⇥B-LOC⏎산다⇥O⏎"),
        ("-DOCSTART- -X- -X- O⏎⏎", rows("{w} NNP B-NP {t}")),
        ("-DOCSTART-⇥O⏎⏎", rows("{w}⇥{t}")),
        ("2026년 자료⏎⏎", rows("{w}⇥{t}")),
        ("2026년 자료⏎⏎id⇥Word⇥NE_TAG⏎", rows("{n}⇥{w}⇥{t}")),
        ("품사,단어,태그⏎", rows("명사,{w},{t}")),
        ("", "label⇥token⏎" + rows("{t}⇥{w}")),
        ("", "김 민수는 부산에 산다⇥B-PER I-PER B-LOC O"),
        ("", "김 민수는 부산에 산다 ||| PER-B PER-I LOC-B O"),
        ("tags⇥text⏎", "B-PER I-PER B-LOC O⇥김 민수는 부산에 산다"),
        ("id,sentence,labels⏎", 's7,김 민수는 부산에 산다,"B-PER,I-PER,B-LOC,O"'),
    ],
)
def test_layouts_of_words(read, top, sentence):
    assert read(f"{top}{sentence}⏎{sentence}") == [WORDS] * 2


@pytest.mark.parametrize(
    "sentence",
    [
        "## 컬럼명 : CHAR⇥NE_TAG⏎## klue-1⇥<김 민수:PER>는 부산에 산다⏎" + characters("{w}⇥{t}"),
        characters("{w} {t}"),
        characters("{w}⇥{t}", ""),
        characters("{w}⇥{t}", "_"),
        characters("{n} {w} {t}", "<SP>"),
        f"{NAMES[0]}⇥{CHARACTER_TAGS}",
        f"{NAMES[0]}⇥B-PER I-PER I-PER O B-LOC I-LOC O O O",
        f"김 _ 민 수 는 _ 부 산 에 _ 산 다⇥{CHARACTER_TAGS}",
        "## 1⏎김⇥김⇥NNP⇥B-PER⏎_⇥_⇥_⇥I-PER⏎민수⇥민수⇥NNP⇥I-PER⏎는⇥는⇥JX⇥O⏎_⇥_⇥_⇥O⏎"
        "부산⇥부산⇥NNP⇥B-LOC⏎에⇥에⇥JKB⇥O⏎_⇥_⇥_⇥O⏎산다⇥살+ㄴ다⇥VV+EF⇥O⏎",
        "; 본문⏎$<김 민수:PER>는⏎1⇥김⇥NNP⇥B_PER⏎2⇥민수⇥NNP⇥I⏎2⇥는⇥JX⇥O⏎"
        "3⇥부산⇥NNP⇥B_LOC⏎3⇥에⇥JKB⇥O⏎4⇥산⇥VV⇥O⏎4⇥다⇥EF⇥O⏎",
        f"# text = {NAMES[0]}⏎김⇥B-PER⏎민수⇥I-PER⏎는⇥O⏎부⇥B-LOC⏎산⇥I-LOC⏎에⇥O⏎산다⇥O⏎",
        "김⇥B-PER⏎민수⇥I-PER⏎는⇥O⏎부산⇥B-LOC⏎에⇥O⏎산다⇥O⏎",
        "김 민수 는 부산 에 산다⇥B-PER I-PER O B-LOC O O",
        "김/NNP 민수/NNP 는/JX 부산/NNP 에/JKB 산/VV+다/EF⇥B-PER I-PER O B-LOC O O",
        "▁김 ▁ 민수 는 ▁부산 에 ▁산다⇥B-PER I-PER I-PER O B-LOC O O",
        "김 민수 ##는 부산 ##에 산다⇥B-PER I-PER O B-LOC O O",
    ],
)
def test_characters_and_morphemes_are_spaced_as_their_text_was_written(read, sentence):
    assert read(f"{sentence}⏎{sentence}") == [NAMES] * 2


@pytest.mark.parametrize(
    "content",
    [
        rows("{n}⇥{w}⇥{t}") * 2,
        rows("{n}⇥{w}⇥{t}").replace("⏎", "⏎⏎", 1) + rows("{n}⇥{w}⇥{t}"),
        "sentence_id,words,labels⏎" + rows("0,{w},{t}").replace("⏎", "⏎,,⏎", 1) + rows("1,{w},{t}"),
        "Sentence #,Word,Tag⏎" + "".join(f"Sentence: {n}" + rows(",{w},{t}") for n in (1, 2)),
    ],
)
def test_numbers_say_where_sentences_end(read, content):
    assert read(content) == [WORDS] * 2


@pytest.mark.parametrize("separator", ["⇥", " "])
@pytest.mark.parametrize(
    "token", ["#", "##", "#태그", ";", "$", '"', ",", "-", "O", "B-PER", "-DOCSTART-"]
)
def test_a_token_that_looks_like_markup_is_kept(read, token, separator):
    pairs = [(token, "B-X"), ("그리고", "O"), (token, "O"), ("보았다", "O")]
    found = read(rows(f"{{w}}{separator}{{t}}", pairs), tokens="words")
    assert found == [(f"{token} 그리고 {token} 보았다", [(token, "X")])]


def test_a_real_underscore_stays_where_another_stands_for_a_space(read):
    content = "a⇥a⇥SL⇥B-ID⏎_⇥_⇥SW⇥I-ID⏎bc⇥bc⇥SL⇥I-ID⏎_⇥_⇥_⇥O⏎입력⇥입력⇥NNG⇥O"
    assert read(content) == [("a_bc 입력", [("a_bc", "ID")])]


@pytest.mark.parametrize(
    ("content", "warning"),
    [("가⇥O⏎" * 30, "hardly any spaces"), ("간다⇥O⏎" * 700, "blank line")],
    ids=["spaces", "breaks"],
)
def test_a_file_that_lost_its_spaces_or_its_sentence_breaks_draws_a_warning(
    read, caplog, content, warning
):
    read(rows("{w}⇥{t}"))
    assert not caplog.records
    read(content)
    assert warning in caplog.text


def test_an_empty_cell_does_not_join_all_the_words(read):
    assert read(f"{rows('{w}⇥{t}')}⏎" * 6 + "그래서⇥O⏎⇥O⏎갔다⇥O")[0] == WORDS


@pytest.mark.parametrize(
    ("content", "message", "options", "found"),
    [
        (rows("{w}⇥{t}⇥B-X"), "line 1: columns 2 and 3.*--column", {"tag": "2"}, [WORDS]),
        (rows("NNG⇥{w}⇥{t}"), "line 1.*--token-column", {"token_column": "2"}, [WORDS]),
        (rows("문서⇥{w}⇥{t}"), "line 1.*--token-column", {"token_column": "2"}, [WORDS]),
        ("가⇥나⏎" + rows("{w}⇥{t}"), "line 1.*--column", {"tag": "나"}, [WORDS]),
        ("김⇥PER⏎민수는⇥PER⏎부산에⇥LOC⏎산다⇥O", "line 1.*--column", {"tag": "2"}, [WORDS]),
        (rows("1⇥{w}⇥{t}") + rows("2⇥{w}⇥{t}"), "--tokens words", {"tokens": "words"}, [WORDS] * 2),
        (
            "김⇥B-PER⏎_⇥I-PER⏎민수⇥I-PER",
            "line 1.*--tokens morphemes",
            {"tokens": "morphemes"},
            [("김 민수", [("김 민수", "PER")])],
        ),
    ],
)
def test_an_ambiguous_file_is_refused_and_the_flag_settles_it(
    read, content, message, options, found
):
    with pytest.raises(FileError, match=message):
        read(content)
    assert read(content, **options) == found


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1⇥민수는⇥PER_B⏎2⇥산다⇥-⏎3⇥부산에⇥LOC", "line 3: 'LOC'"),
        ("민수는⇥B-PER⏎산다⏎부산에⇥B-LOC", "line 2: has no tag"),
        ("민수는⇥B-PER⏎⏎#태그⇥PER⏎산다⇥O", "line 3: 'PER'"),
        ("label⇥PER⏎민수는⇥B-PER⏎산다⇥O", "line 1: 'PER'"),
        ("민수는 B-PER⏎뉴 욕에 B-LOC⏎산다 O", "line 2: has 3 field"),
        ("민수는 산다⇥B-PER O⏎민수는 부산에 산다⇥B-PER O", "line 2: has 3 words and 2 tag"),
        (rows("{w}⇥{t}⏎"), "line 2: a blank line follows every token"),
        ("민수는/B-PER 산다/O", "line 1: is not a token followed by a tag"),
        ("1⇥B-PER⏎2⇥O", "no column holds words"),
        ('{"tokens": ["가", "나", "다"], "tags": ["O", "B-X", "O"]}', "holds JSON"),
    ],
)
def test_a_bad_line_is_named(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content)


def test_any_column_of_plain_tags_labels_every_word(tmp_path):
    path = write_lines(tmp_path / "a.conllu", conllu(3))
    examples, every_word = read_examples(path)
    assert (every_word, examples[0].spans[-1].label) == (True, "PUNCT")
    by_number, every_word = read_examples(path, tag="4", tokens="words")
    assert ([e.spans for e in by_number], every_word) == ([e.spans for e in examples], True)
    assert (examples[0].line, by_number[0].line) == (1, 2)  # the comment, and the first token


def test_two_columns_of_tags_are_read_if_they_agree_or_the_header_chooses(read):
    assert read(rows("{w}⇥{t}⇥{t}")) == [WORDS]
    assert read("token⇥chunk⇥NER_tag⏎" + rows("{w}⇥B-명사구⇥{t}")) == [WORDS]
    assert read("token⇥ne⇥nested⏎" + rows("{w}⇥{t}⇥B-X")) == [WORDS]
    with pytest.raises(FileError, match="columns 2 and 3"):
        read("token⇥gold⇥predicted_tag⏎" + rows("{w}⇥{t}⇥B-X"))
