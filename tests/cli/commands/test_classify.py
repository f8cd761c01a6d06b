import json
import re

import pytest
import typer

from koelmo.downstream import TextClassifier
from tests.running import koelmo
from tests.samples import labelled, write_lines


def test_classify(tiny, printed, table, new, tmp_path):
    report = printed("classify", "fit", table, "--out", tmp_path / "task", "--model", tiny)
    assert [line.split()[0] for line in report[-2:]] == ["koelmo", "tfidf"]
    rows = list(map(json.loads, printed("classify", "predict", tmp_path / "task", new)))
    assert [row["label"] for row in rows] == [None, "money", "nut"]
    assert sum(rows[1]["probabilities"].values()) == pytest.approx(1, abs=1e-3)


def test_an_empty_label_is_named_by_its_line(tiny, tmp_path):
    table = write_lines(tmp_path / "a.csv", ["text,label", "가,1", "나,"])
    with pytest.raises(SystemExit, match="line 3: the label is empty"):
        koelmo("classify", "fit", table, "--out", tmp_path / "task", "--model", tiny)


def labelled_file(path, texts, labels):
    return write_lines(path, ["text\tlabel", *map("\t".join, zip(texts, labels, strict=True))])


def test_fit_names_a_wrong_label_and_a_conflicting_copy_by_line(tiny, printed, tmp_path, caplog):
    texts, labels = labelled(40)
    table = labelled_file(tmp_path / "a.tsv", [*texts, texts[0] + "!!"], [*labels, "nut"])
    page = tmp_path / "task/report.html"
    lines = printed(
        "classify", "fit", table, "--out", page.parent, "--model", tiny, "--report", page
    )
    assert ["nut", "100.0%", "95.2%", "97.6%", "21"] in [line.split() for line in lines]
    assert lines[lines.index("Confusions") + 2].split() == ["nut", "money", "1"]
    assert lines[lines.index("Most confident errors") + 2].split()[:3] == ["42", "nut", "money"]
    assert re.search(r"line 2 .*'money'.* and line 42 .*'nut'", caplog.text)
    assert page.read_text("utf-8").count("<circle") == 8


def test_score_matches_labels_as_they_were_typed(tiny, printed, tmp_path, caplog):
    texts, _ = labelled(20)
    TextClassifier(tiny).fit(texts, [1, 0] * 10).save(task := tmp_path / "task")
    table = labelled_file(tmp_path / "a.tsv", texts[:4], ["1.0", "0", "1.0", "other"])
    lines = printed("classify", "score", task, table, "--report", tmp_path / "a.html")
    assert lines[-1].split()[:2] == ["koelmo", "75.0%"]
    assert "unseen in fitting count as errors: other" in caplog.text
    assert "Most confident errors" in (tmp_path / "a.html").read_text("utf-8")
    with pytest.raises(typer.BadParameter, match="exists"):
        koelmo("classify", "score", task, table, "--report", tmp_path / "a.html")
    with pytest.raises(typer.BadParameter, match="html"):
        koelmo("classify", "score", task, table, "--report", table, "--overwrite")


def test_only_the_flag_splits_a_label(tiny, printed, new, tmp_path, caplog):
    table = labelled_file(tmp_path / "a.tsv", labelled(30)[0], ["bank|money", "bank"] * 15)
    fit = ["classify", "fit", table, "--out", task := tmp_path / "task", "--model", tiny]

    def predicted(key):
        return [json.loads(line)[key] for line in printed("classify", "predict", task, new)]

    koelmo(*fit, "--folds", 0)
    assert predicted("label") == [None, "bank|money", "bank"]
    assert "pass --label-separator '|'" in caplog.text
    lines = printed(*fit, "--overwrite", "--label-separator", "|")
    assert lines[-2].split() == ["koelmo", "100.0%", "100.0%", "100.0%"]
    assert predicted("labels") == [[], ["bank", "money"], ["bank"]]
    assert printed("classify", "score", task, table)[-1].split() == lines[-2].split()


def test_score_says_how_many_texts_the_task_was_fitted_on(tiny, tmp_path, caplog):
    texts, labels = labelled(30)
    TextClassifier(tiny).fit(texts[:20], labels[:20]).save(tmp_path / "first")
    TextClassifier.load(tmp_path / "first").save(task := tmp_path / "task")
    koelmo("classify", "score", task, labelled_file(tmp_path / "a.tsv", texts[20:], labels[20:]))
    assert "fitted on" not in caplog.text
    table = labelled_file(tmp_path / "b.tsv", texts[::-1], labels[::-1])
    koelmo("classify", "score", task, table, "--report", page := tmp_path / "a.html")
    for report in (caplog.text, page.read_text("utf-8")):
        assert "fitted on 20 of these 30 texts" in report
