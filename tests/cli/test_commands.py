import json
import subprocess
import sys

import pytest
import typer
from wcwidth import wcswidth

from tests.running import koelmo
from tests.samples import conllu, labelled, sentences, write_lines


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        capsys.readouterr()
        koelmo(*arguments)
        return capsys.readouterr().out.splitlines()

    return run


@pytest.fixture
def table(tmp_path):
    rows = map(";".join, zip(*labelled(30), strict=True))
    return write_lines(tmp_path / "table.CSV", ["모은 문장", "", "문장;라벨", *rows], "cp949")


@pytest.fixture
def new(tmp_path):
    return write_lines(tmp_path / "new.txt", ["", *sentences(2, seed=5)])


def test_compare_lines_up_hangul_and_saves_a_plot(tiny, printed, tmp_path):
    texts = ["은행에 갔다", "bank 은행 \x1b[31m $x$", "은행에 갔다"]
    _, *rows = printed("compare", "은행", *texts, "--model", tiny, "--plot", tmp_path / "plot.png")
    assert len(set(map(wcswidth, rows))) == 1
    assert "\x1b" not in rows[1]
    same, other, repeated = rows[0].split()[-3:]
    assert same == repeated == "1.00" != other
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(typer.BadParameter, match="'배' is not in"):
        koelmo("compare", "배", *texts, "--model", tiny)


def test_generate_follows_the_corpus_and_the_seed(tiny, printed):
    command = ["generate", "나는 오늘 은행에서", "--model", tiny]
    assert printed(*command, "--temperature", 0)[0].endswith("상담을 했다.")
    texts = [printed(*command, "--seed", seed, "--temperature", 1.5) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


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


def test_tag(tiny, printed, new, tmp_path):
    examples = write_lines(tmp_path / "a.conllu", conllu(30))
    report = printed("tag", "fit", examples, "--out", tmp_path / "task", "--model", tiny)
    assert report[-1].startswith("accuracy")
    spans = json.loads(printed("tag", "predict", tmp_path / "task", new)[1])["spans"]
    assert (spans[2]["text"], spans[2]["label"]) == ("은행에서", "ADV")


def test_senses(printed, table, new, tmp_path):
    koelmo("senses", "fit", "은행", table, "--out", tmp_path / "task")
    rows = map(json.loads, printed("senses", "predict", tmp_path / "task", new))
    assert [[sense["label"] for sense in row["senses"]] for row in rows] == [[], ["money"], ["nut"]]
    groups = printed("senses", "group", "은행", table, "--show", 1)
    assert groups[::2] == ["Group 1: 15 occurrence(s)", "Group 2: 15 occurrence(s)"]


def test_a_missing_extra_is_named_in_one_line(corpus, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from koelmo.cli.main import main; main()"
    command = [sys.executable, "-c", code, "train", corpus, "--out", tmp_path]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert 'pip install ".[train]"' in line


def test_an_empty_key_variable_does_not_open_the_server(monkeypatch):
    monkeypatch.setenv("KOELMO_API_KEY", "")
    with pytest.raises(typer.BadParameter, match="blank"):
        koelmo("serve", "--model", "no such folder")
