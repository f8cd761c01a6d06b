import json
import pickle
import subprocess

import pytest
import typer

from koelmo.downstream import SenseLabeller, Tagger, TextClassifier
from koelmo.downstream.task import load_task
from koelmo.service.batch.predictions import PredictionWork
from tests.running import koelmo, start
from tests.samples import conllu, labelled, sentences, write_lines
from tests.service.batch.helpers import PREDICTION_OUTPUTS, rows_of


@pytest.fixture(scope="module")
def tasks(tiny, tmp_path_factory):
    """A folder with a saved task for each command."""
    folder = tmp_path_factory.mktemp("tasks")
    texts, labels = labelled(20)
    TextClassifier(tiny).fit(texts, labels).save(folder / "classify")
    SenseLabeller("은행", tiny).fit({"돈": texts[::2], "열매": texts[1::2]}).save(folder / "senses")
    Tagger(tiny, epochs=1).fit(write_lines(folder / "a.conllu", conllu(10))).save(folder / "tag")
    return folder


@pytest.mark.parametrize("command", ["classify", "tag", "senses"])
def test_every_kind_of_task_prints_and_writes_its_results(tasks, printed, new, tmp_path, command):
    task, texts = load_task(tasks / command), new.read_text("utf-8").splitlines()
    lines = printed(command, "predict", tasks / command, new)
    expected = [
        {"row": row, "text": text, **result, "model": task.model_id}
        for row, (text, result) in enumerate(zip(texts, task.results(texts), strict=True))
    ]
    assert [list(json.loads(line).items()) for line in lines] == [[*e.items()] for e in expected]
    for output in (tmp_path / name for name in PREDICTION_OUTPUTS):
        report = printed(command, "predict", tasks / command, new, output)
        assert report == [f"Wrote 3 rows to {output}"]
        assert [row["text"] for row in rows_of(output)] == texts
    assert rows_of(tmp_path / "out.parquet") == rows_of(tmp_path / "out.jsonl") == expected


def test_min_confidence_and_only(tasks, printed, new, tmp_path):
    def labels(*flags):
        lines = printed("classify", "predict", tasks / "classify", new, *flags)
        return {row["row"]: row["label"] for row in map(json.loads, lines)}

    assert labels() == {0: None, 1: "money", 2: "nut"}
    assert labels("--only", "nut") == {2: "nut"}
    assert labels("--only", "nut", "--only", "money") == {1: "money", 2: "nut"}
    out = tmp_path / "out.csv"
    report = printed("classify", "predict", tasks / "classify", new, out, "--only", "nut")
    assert report == [f"Wrote 1 of 3 rows to {out}"]
    write_lines(new, ["안녕하세요"])
    assert labels()[0] is not None
    assert labels("--min-confidence", 1) == {0: None}


def test_several_labels_per_text_are_a_list(tiny, printed, new, tmp_path):
    rows = [f"{text},{label}|은행" for text, label in zip(*labelled(30), strict=True)]
    table = write_lines(tmp_path / "a.csv", ["text,label", *rows, "배가 고프다,", "눈이 온다,"])
    flags = ["--label-separator", "|", "--folds", 0, "--model", tiny]
    koelmo("classify", "fit", table, "--out", task := tmp_path / "task", *flags)
    for output in (tmp_path / "out.parquet", tmp_path / "out.csv"):
        koelmo("classify", "predict", task, new, output, "--only", "nut")
    [stored], [cells] = rows_of(tmp_path / "out.parquet"), rows_of(tmp_path / "out.csv")
    assert (stored["row"], set(stored["labels"])) == (2, {"nut", "은행"})
    assert json.loads(cells["labels"]) == stored["labels"]
    assert "100.0%" in printed("classify", "score", task, tmp_path / "out.csv")[-1]


@pytest.mark.slow
def test_senses_tag_is_the_same_job_with_the_dictionary(printed, tmp_path):
    source = write_lines(tmp_path / "in.txt", ["", "은행에서 대출을 받았다"])
    [line] = printed("senses", "tag", source, "--only", "銀行")
    koelmo("senses", "tag", source, out := tmp_path / "out.parquet", "--only", "銀行")
    assert rows_of(out) == [json.loads(line)]
    assert (rows_of(out)[0]["row"], rows_of(out)[0]["words"][0]["lemma"]) == (1, "은행")

    for sheet in (tmp_path / "out.csv", tmp_path / "out.xlsx"):
        koelmo("senses", "tag", source, sheet)
        assert rows_of(sheet)[1]["words.summary"].startswith("은행 71109 銀行 ")

    glossary = write_lines(tmp_path / "own.csv", ["word,definition,example", "배,뜻,배를 불렀다"])
    with pytest.raises(SystemExit, match="the task changed"):
        koelmo("senses", "tag", source, out, "--only", "銀行", "--glossary", glossary, "--resume")


def test_a_bad_row_is_found_before_the_first_line_is_printed(tasks, tmp_path, capsys):
    source = write_lines(tmp_path / "in.csv", ["id,text", *["1,가나다라마바사"] * 5000, "1,2,3"])
    with pytest.raises(SystemExit, match="line 5002"):
        koelmo("classify", "predict", tasks / "classify", source)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("flags", ["--resume", "--engine ray", "--min-confidence 80"])
def test_flags_that_cannot_apply_are_refused(tasks, new, flags):
    with pytest.raises(typer.BadParameter):
        koelmo("classify", "predict", tasks / "classify", new, *flags.split())


def test_a_damaged_task_leaves_no_unfinished_job(tasks, new, tmp_path):
    load_task(tasks / "classify").save(damaged := tmp_path / "damaged")
    (damaged / "arrays.safetensors").write_bytes(b"cut")
    with pytest.raises(SystemExit, match="damaged"):
        koelmo("classify", "predict", damaged, new, tmp_path / "out.csv")
    koelmo("classify", "predict", tasks / "classify", new, tmp_path / "out.csv")
    assert len(rows_of(tmp_path / "out.csv")) == 3


@pytest.mark.slow
def test_a_reader_that_leaves_ends_the_command_quietly(tasks, tmp_path):
    source = write_lines(tmp_path / "in.txt", sentences(20_000))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    arguments = ["classify", "predict", tasks / "classify", "-", "--device", "cpu"]
    with source.open() as stdin, start(*arguments, stdin=stdin, **pipes) as process:
        assert json.loads(process.stdout.readline())["row"] == 0
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("command", ["classify", "tag", "senses"])
def test_int8_is_recorded_and_never_resumed_in_float32(tasks, new, tmp_path, command):
    task = pickle.loads(pickle.dumps(load_task(tasks / command, precision="int8")))  # as on Ray
    assert task._embedder().precision == "int8"
    assert not PredictionWork(task).can_use_gpu
    job = [command, "predict", tasks / command, new, out := tmp_path / "out.jsonl"]
    koelmo(*job, "--precision", "int8")
    expected = task.results(new.read_text("utf-8").splitlines())
    assert [{name: row[name] for name in expected[0]} for row in rows_of(out)] == expected
    koelmo(*job, "--precision", "int8", "--resume")
    with pytest.raises(SystemExit, match="the precision changed"):
        koelmo(*job, "--resume")


def test_score_and_find_take_the_precision(tasks, table, new, capsys):
    for command in (
        ["classify", "score", tasks / "classify", table],
        ["senses", "score", tasks / "senses", table],
        ["tag", "score", tasks / "tag", tasks / "a.conllu"],
        ["senses", "tag", new],
    ):
        with pytest.raises(SystemExit, match="int8 runs only on the CPU"):
            koelmo(*command, "--precision", "int8", "--device", "cuda")
    with pytest.raises(SystemExit, match="2"):
        koelmo("find", "은행", new, "--precision", "int8", "--device", "cuda")
    assert "int8 runs only on the CPU" in capsys.readouterr().err
