import json

import pytest

from tests.running import koelmo, shared_data
from tests.samples import write_lines


def figures(path, tmp_path):
    koelmo("evaluate", "--senses", path, "--json", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_bytes())["scores"]
    return {(s["system"], s["measure"].removeprefix("senses, ")): s["value"] for s in scores}


def test_the_figures_follow_their_definitions(tmp_path):
    bank, nut = "71109", "71726"
    rows = [
        ("은행", bank, "은행에서 대출을 받았다", 0, 2),
        ("은행", nut, "은행에서 대출을 받았다", 0, 2),  # a wrong label, so a sure error
        ("은행", bank, "오늘은행복하다", 2, 4),  # not found, so wrong
        ("은행", None, "오늘은행복하다", 2, 4),  # not found, so right
    ]
    names = ("word", "entry", "text", "start", "end")
    lines = [json.dumps(dict(zip(names, row, strict=True))) for row in rows]
    assert figures(write_lines(tmp_path / "uses.jsonl", lines), tmp_path) == pytest.approx(
        {
            ("koelmo", "all"): 100 / 3,
            ("koelmo", "not the most basic"): 0,
            ("koelmo", "right when sure"): 50,
            ("koelmo", "share that is sure"): 50,
            ("koelmo", "no entry fits"): 100,
            ("most basic entry", "all"): 200 / 3,
            ("most basic entry", "not the most basic"): 0,
        }
    )


def test_the_bundled_table_on_the_sense_set(tmp_path):
    scores = figures(shared_data("eval/senses/dev.jsonl"), tmp_path)
    assert scores["koelmo", "all"] >= 94
    assert scores["koelmo", "right when sure"] >= 97.5
    assert scores["koelmo", "no entry fits"] >= 60
