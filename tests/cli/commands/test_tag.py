import json

import pytest

from koelmo import Tagger
from tests.samples import MONEY, conllu, labelled, write_lines


def test_tag(tiny, printed, new, tmp_path):
    examples = write_lines(tmp_path / "a.conllu", conllu(30))
    report = printed("tag", "fit", examples, "--out", tmp_path / "task", "--model", tiny)
    assert report[-1].startswith("accuracy")
    unseen = write_lines(tmp_path / "dev.conllu", conllu(30, 1))
    assert Tagger.load(tmp_path / "task").score(unseen)["accuracy"] > 0.98
    spans = json.loads(printed("tag", "predict", tmp_path / "task", new)[1])["spans"]
    assert (spans[2]["text"], spans[2]["label"]) == ("은행에서", "ADV")

    wrong = write_lines(tmp_path / "b.conllu", [*conllu(1), conllu(1)[0].replace("ADV", "VERB")])
    lines = printed("tag", "score", tmp_path / "task", wrong, "--report", tmp_path / "b.html")
    error = lines[lines.index("Most confident errors") + 2].split()
    assert (error[:3], "[은행에서]" in error) == (["12", "VERB", "ADV"], True)
    assert "fitted on 2 of these 2" in (tmp_path / "b.html").read_text("utf-8")
    assert "No curve was drawn" in (tmp_path / "b.html").read_text("utf-8")


@pytest.mark.slow
def test_an_entity_report_has_a_learning_curve(tiny, printed, tmp_path):
    sentences = (
        "".join(f"{word}\t{'B-MONEY' if word in MONEY else 'O'}\n" for word in text.split())
        for text in labelled(40)[0]
    )
    examples, page = write_lines(tmp_path / "a.bio", sentences), tmp_path / "a.html"
    lines = printed(
        "tag", "fit", examples, "--out", tmp_path / "t", "--model", tiny, "--report", page
    )
    assert [line.split()[0] for line in lines[-3:]] == ["precision", "recall", "f1"]
    assert lines[lines.index("Scores per label") + 2].startswith("MONEY")
    assert page.read_text("utf-8").count("<circle") == 4
