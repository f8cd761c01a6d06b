import json
from pathlib import Path

import pytest

from tests.evaluation.helpers import scores_of
from tests.running import koelmo
from tests.samples import write_lines


def figures(path, tmp_path):
    scores = scores_of(tmp_path, "--reading", path)
    return {measure.removeprefix("reading, "): s["value"] for (measure, _), s in scores.items()}


def test_the_figures_follow_their_definitions(tmp_path):
    labels = [
        (0, 2, "71109", [1]),
        (0, 2, "71109", [2]),  # the wrong definition of the right entry
        (0, 2, "71726", [1]),
        (2, 4, "71109", [1]),  # not found
        (0, 2, None, []),
        (2, 4, None, []),
    ]
    names = ("start", "end", "entry", "definitions")
    words = [dict(zip(names, label, strict=True)) for label in labels]
    line = json.dumps({"text": "은행에서 대출을 받아 집을 샀다", "words": words})
    assert figures(write_lines(tmp_path / "a.jsonl", [line, ""]), tmp_path) == {
        "definition": 25,
        "entry": 50,
        "among definitions": 50,
        "right when sure": pytest.approx(100 / 3),
        "share that is sure": 75,
        "no entry": 50,
    }


def test_a_bad_line_is_named(tmp_path):
    with pytest.raises(SystemExit, match="line 2: words: Field required"):
        koelmo("evaluate", "--reading", write_lines(tmp_path / "a.jsonl", ["", '{"text": "배"}']))


def test_the_bundled_table_on_held_out_sentences(tmp_path):
    """They are model-labelled. `senses/building/labelled/README.md` credits them."""
    scores = figures(Path(__file__).with_name("reading.jsonl"), tmp_path)
    assert scores["definition"] >= 91
    assert scores["entry"] >= 97
    assert scores["among definitions"] >= 89
    assert scores["right when sure"] >= 98
    assert scores["share that is sure"] >= 68
