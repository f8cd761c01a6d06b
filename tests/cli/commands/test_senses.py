import json

from tests.running import koelmo


def test_senses(printed, table, new, tmp_path):
    koelmo("senses", "fit", "은행", table, "--out", tmp_path / "task")
    rows = map(json.loads, printed("senses", "predict", tmp_path / "task", new))
    assert [[sense["label"] for sense in row["senses"]] for row in rows] == [[], ["money"], ["nut"]]
    groups = printed("senses", "group", "은행", table, "--show", 1)
    assert groups[::2] == ["Group 1: 15 occurrence(s)", "Group 2: 15 occurrence(s)"]
