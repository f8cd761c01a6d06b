import json

import pytest

from tests.running import koelmo


def test_senses(printed, table, new, tmp_path):
    koelmo("senses", "fit", "은행", table, "--out", tmp_path / "task")
    rows = map(json.loads, printed("senses", "predict", tmp_path / "task", new))
    assert [[sense["label"] for sense in row["senses"]] for row in rows] == [[], ["money"], ["nut"]]
    groups = printed("senses", "group", "은행", table, "--show", 1)
    assert groups[::2] == ["Group 1: 15 occurrence(s)", "Group 2: 15 occurrence(s)"]


def test_list_shows_each_entry_and_names_the_lemma_of_a_conjugated_form(printed):
    lines = printed("senses", "list", "은행")
    assert [line for line in lines if line[:1].isdecimal()] == [
        "71109  은행  銀行  명사",
        "71726  은행  銀杏  명사",
    ]
    assert lines[-2].endswith("ParaWordNo=71726")
    with pytest.raises(SystemExit, match="It has: 쓰다"):
        koelmo("senses", "list", "썼다")
