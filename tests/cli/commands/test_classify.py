import json

import pytest

from tests.running import koelmo
from tests.samples import write_lines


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
