from koelmo.formats.tagged import bio_sentences, conllu_sentences
from tests.samples import conllu, write_lines


def test_conllu_keeps_its_own_tokens(tmp_path):
    first, _ = conllu_sentences(write_lines(tmp_path / "a.conllu", conllu(2), "cp949"))
    assert (first.tokens[-2:], first.tags[-2:]) == (["했다", "."], ["VERB", "PUNCT"])


def test_bio_keeps_a_space_as_a_token(tmp_path):
    lines = ["## 주석", "서\tB-LC", "울\ti-LC", " \tO", "에\tO"]
    [sentence] = bio_sentences(write_lines(tmp_path / "a.tsv", lines))
    assert (sentence.tokens, sentence.tags) == ([*"서울 에"], ["B-LC", "I-LC", "O", "O"])


def test_bio_tokens_may_be_numbered_or_have_a_header(tmp_path):
    lines = ["id\tword\ttag", "1\t민수\tB-PER", "2\t는\tO"]
    [sentence] = bio_sentences(write_lines(tmp_path / "a.tsv", lines))
    assert sentence.tokens == ["민수", "는"]
    [sentence] = bio_sentences(write_lines(tmp_path / "a.tsv", ["민수\tPER", "는\tO"]))
    assert (sentence.line, "B-PER" in sentence.fault) == (1, True)
