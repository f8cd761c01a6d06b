import json
import unicodedata

import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.outputs import xlsx
from koelmo.service.batch.request import JobError
from tests.samples import write_lines
from tests.service.batch.helpers import LINES, PREDICTION_OUTPUTS, FailingTask, LengthTask, rows_of


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
def test_each_row_holds_the_tasks_result(predict, small_blocks, output):
    predict("in.txt", output)
    results = enumerate(zip(LINES, LengthTask().results(LINES), strict=True))
    assert rows_of(output) == [
        {"row": row, "text": text, **result, "model": "ruler-1"} for row, (text, result) in results
    ]


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_a_sheet_has_a_column_per_probability_and_lists_as_json(predict, output):
    predict("in.txt", output)
    first, blank, *_ = rows_of(output)
    assert (first["label"], float(first["probabilities.길다"])) == ("길다", 0.75)
    assert json.loads(first["words"])[1] == {"start": 3, "text": "은행에"}
    assert (first["words.summary"], blank["words.summary"]) == (" | ".join(LINES[0].split()), "")
    assert (int(blank["row"]), blank["label"], blank["probabilities.길다"]) == (1, "", "")


def test_parquet_stores_a_numeric_label_as_text(predict):
    predict("in.txt", "out.parquet", LengthTask(labels=(0, 1)))
    assert [row["label"] for row in rows_of("out.parquet")[:3]] == ["1", None, "0"]


@pytest.mark.parametrize("output", PREDICTION_OUTPUTS)
def test_only_keeps_the_matching_rows_with_their_numbers(predict, folder, small_blocks, output):
    write_lines(folder / "in.csv", ["id,text", *(f"id{n},{t}" for n, t in enumerate(LINES))])
    typed_on_macos = unicodedata.normalize("NFD", "길다")
    outcome = predict("in.csv", output, only=[typed_on_macos], keep=("id",))
    assert [(int(row["row"]), row["id"]) for row in rows_of(output)] == [(0, "id0"), (4, "id4")]
    assert (outcome.rows, outcome.rows_written) == (len(LINES), 2)


@pytest.mark.parametrize("output", PREDICTION_OUTPUTS)
def test_an_output_of_no_rows_is_still_recognised(predict, output):
    unsure = {"only": ["짧다"], "min_confidence": 0.7}
    assert predict("in.txt", output, **unsure).rows_written == 0
    assert rows_of(output) == []
    assert predict("in.txt", output, **unsure, resume=True).rows_written is None


def test_a_label_that_the_task_never_gives_is_refused(predict):
    with pytest.raises(JobError, match=r"no label '길어'\. Its labels are '짧다', '길다'"):
        predict("in.txt", "out.csv", only=["길어"])


@pytest.mark.parametrize("output", PREDICTION_OUTPUTS)
def test_a_kept_column_never_hides_a_result_and_a_bad_row_stays(predict, folder, output):
    write_lines(folder / "in.csv", ["label,text", "정답,배", "1,2,3"])
    predict("in.csv", output, keep=("label",), on_error="skip")
    good, bad = rows_of(output)
    assert (good["input_label"], good["label"]) == ("정답", "짧다")
    assert not bad["label"]
    assert "line 3" in bad["error"]


def test_more_rows_than_a_sheet_holds_are_refused_before_any_work(predict, folder, monkeypatch):
    monkeypatch.setattr(xlsx, "_MAX_ROWS", 2)
    with pytest.raises(FileError, match="Write CSV or Parquet"):
        predict("in.txt", "out.xlsx", LengthTask(on_block=pytest.fail))
    assert not list(folder.glob("out*"))
    assert predict("in.txt", "long.xlsx", only=["길다"]).rows_written == 2
    with pytest.raises(FileError, match="Write CSV or Parquet"):
        predict("in.txt", "short.xlsx", only=["짧다"])


def test_a_format_for_vectors_is_refused(predict):
    with pytest.raises(JobError, match=r"one of .parquet, .jsonl, .csv, .xlsx"):
        predict("in.txt", "out.npy")


def test_a_text_that_the_task_fails_on_spoils_only_its_row(predict):
    with pytest.raises(FileError, match=r"in.txt, line 3: .*a bug.*--on-error skip"):
        predict("in.txt", "stopped.jsonl", FailingTask())
    assert predict("in.txt", "out.jsonl", FailingTask(), on_error="skip").faults == 1
    rows = rows_of("out.jsonl")
    assert [row["text"] for row in rows] == LINES
    assert [row["row"] for row in rows if row["error"]] == [2]
    assert [row["row"] for row in rows if row["label"]] == [0, 3, 4, 6]


def test_a_task_that_fails_on_every_text_is_no_success(predict, folder):
    write_lines(folder / "in.txt", ["/", "", "/"])
    for resume in (False, True):
        with pytest.raises(JobError, match="failed on every text"):
            predict("in.txt", "out.jsonl", FailingTask(), on_error="skip", resume=resume)


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_a_long_text_and_its_result_are_whole_in_a_sheet(predict, folder, output):
    write_lines(folder / "in.txt", [text := "배 " * 20_000 + "끝"])
    predict("in.txt", output)
    [row] = rows_of(output)

    def whole(name):
        return "".join(cell for heading, cell in row.items() if heading.split()[0] == name)

    assert max(len(str(cell)) for cell in row.values()) <= 32_767
    assert (whole("text"), len(json.loads(whole("words")))) == (text, 20_001)
