import pytest

from koelmo.formats.tagged import conllu_sentences, is_conllu
from tests.samples import conllu, write_lines


def row(number, form, misc="_"):
    return "\t".join([str(number), form, "_", "X", *"_____", misc])


def test_a_sentence_keeps_its_own_tokens(tmp_path):
    first, _ = conllu_sentences(write_lines(tmp_path / "a.conllu", conllu(2), "cp949"))
    assert (first.tokens[-2:], first.tags[-2:]) == (["했다", "."], ["VERB", "PUNCT"])
    assert first.metadata == {"sent_id": "s0"}


def test_a_form_may_hold_spaces_or_look_like_markup(tmp_path):
    forms = ["뉴  욕", "#", "_", "# text = 가", "가\u2028나"]
    lines = [row(number, form) for number, form in enumerate(forms, 1)]
    [sentence] = conllu_sentences(write_lines(tmp_path / "a.conllu", lines))
    assert (sentence.tokens, sentence.tags) == (forms, ["X"] * 5)


def test_the_words_of_a_range_are_written_as_one(tmp_path):
    rows = [
        (1, "곧"),
        ("2-3", "집에", "SpaceAfter=No"),
        (2, "집"),
        (3, "에"),
        (3.1, "가"),
        (4, "!"),
    ]
    [sentence] = conllu_sentences(write_lines(tmp_path / "a.conllu", [row(*r) for r in rows]))
    assert sentence.tokens == ["곧", "집", "에", "!"]
    assert sentence.spaces_after == [True, False, False, True]


@pytest.mark.parametrize(("bad", "fault"), [("3\t다\tX", "10 fields"), (row(1, "다"), "blank")])
def test_a_bad_row_spoils_only_its_sentence(tmp_path, bad, fault):
    lines = [row(1, "가"), row(2, "나"), bad, "", row(1, "라")]
    first, second = conllu_sentences(write_lines(tmp_path / "a.conllu", lines))
    assert (first.line, fault in first.fault, second.tokens) == (3, True, ["라"])


def test_the_format_is_known_under_another_name(tmp_path):
    assert is_conllu(write_lines(tmp_path / "a.conll", conllu(2)))
    assert not is_conllu(write_lines(tmp_path / "b.conll", [row(1, "곧"), row(2, "민수", "B-PER")]))
