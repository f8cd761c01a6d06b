from tests.samples import sentences, write_lines


def test_fit_and_score_report_on_a_words_senses(printed, table, tmp_path, caplog):
    page, task = tmp_path / "a.html", tmp_path / "task"
    lines = printed("senses", "fit", "은행", table, "--out", task, "--report", page)
    assert lines[-1].split() == ["koelmo", "100.0%", "100.0%"]
    assert page.read_text("utf-8").count("<circle") == 4
    printed("senses", "score", task, table)
    assert "fitted on 30 of these 30 texts" in caplog.text

    rows = [f"{text},MONEY" for text in [*sentences(2, seed=5), "그 낱말이 없다"]]
    lines = printed("senses", "score", task, write_lines(tmp_path / "a.csv", ["text,label", *rows]))
    errors = lines[lines.index("Most confident errors") + 2 :][:2]
    assert [line.split()[:3] for line in errors] == [
        ["3", "money", "nut"],
        ["4", "money", "(none)"],
    ]


def test_one_example_per_sense_is_saved_without_scores(tiny, printed, tmp_path):
    table = write_lines(tmp_path / "a.csv", ["text,label", "은행 대출,a", "은행 열매,b"])
    saved, reason = printed(
        "senses", "fit", "은행", table, "--out", tmp_path / "t", "--model", tiny
    )
    assert saved.startswith("Saved 2 senses")
    assert reason.startswith("No scores")
