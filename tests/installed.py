"""Checks a base install as a user would use it, far from the source and with no extra.

`.ci/run` runs this script with the Python of each such install. Its first argument is the
development environment's Python, whose vectors the install must reproduce. A second one keeps only
the checks with that in their name. It does not use pytest, whose own dependencies could hide one
that we forgot to declare.
"""

import csv
import json
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from contextlib import chdir, contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import h5py
import joblib
import numpy as np
import pyarrow.parquet as pq
import xlsxwriter
from numpy.testing import assert_allclose
from python_calamine import CalamineWorkbook

import koelmo
from koelmo import Embedder, SenseTagger, Tagger, TextClassifier, downstream, find

SOURCE = Path(__file__).resolve().parents[1]
KOELMO = Path(sys.executable).with_name("koelmo")
TEXTS = ["민수는 은행에서 대출을 받았다", "", "나무 옆에서 은행을 주웠다"]  # the stored texts.txt


def run(*arguments):
    return subprocess.check_output([KOELMO, *arguments, "--device", "cpu"], encoding="utf-8")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def stored_json(name):
    return json.loads(Path(name).read_bytes())


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in files if "__pycache__" not in path.parts}


def check_the_install_holds_exactly_our_packages():
    settings = tomllib.loads((SOURCE / "pyproject.toml").read_text("utf-8"))
    packages = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    expected = {name / path for name in packages for path in files_in(SOURCE / name)}
    expected |= {Path("__init__.py"), Path("py.typed")}
    [installed] = map(Path, koelmo.__path__)
    assert installed.is_relative_to(sys.prefix)
    assert files_in(installed) == expected, files_in(installed) ^ expected


def check_the_front_door_is_instant_and_knows_its_version():
    code = """
import sys, koelmo
assert not [name for name in sys.modules if name.startswith(("numpy", "koelmo."))]
from koelmo import *
Embedder, SenseTagger, TextClassifier, Tagger, find
"""
    subprocess.run([sys.executable, "-I", "-c", code], check=True)
    assert koelmo.__version__ == version("koelmo")
    printed = subprocess.check_output([KOELMO, "--version"], text=True)
    assert printed.strip() == f"koelmo {koelmo.__version__}"


def check_the_front_door_finds_the_bundled_model_and_dictionary():
    assert SenseTagger.load().model_id == Embedder.load().model_id == Tagger().model_id


def check_a_reading_page_and_a_deck_are_written():
    run("read", SOURCE / "docs/examples/autumn.srt", "page.html")
    assert "銀杏" in Path("page.html").read_text("utf-8")
    assert "definitions to deck.apkg" in run("vocab", "page.html", "--out", "deck.apkg")


def check_a_missing_extra_is_named():
    assert not any(map(find_spec, ["torch", "sklearn", "scipy", "spacy"]))
    for code, extra in [
        ("TextClassifier().fit(['좋다', '싫다'] * 5, ['a', 'b'] * 5)", "sklearn"),
        ("ElmoModule", "train"),
        ("spacy_pipeline", "spacy"),
    ]:
        command = [sys.executable, "-I", "-c", f"import koelmo.downstream as d; d.{code}"]
        errors = subprocess.run(command, capture_output=True, encoding="utf-8").stderr
        assert errors.endswith(f'pip install ".[{extra}]"\n'), errors


def check_vectors_match_the_development_environment():
    code = f"""
import numpy; from koelmo.model import Embedder
numpy.save("expected.npy", Embedder.load(device="cpu").embed({TEXTS!a}, layer="all")[0].vectors)
"""
    subprocess.run([sys.argv[1], "-c", code], check=True)
    vectors = Embedder.load().embed(TEXTS, layer="all")[0].vectors
    assert_allclose(vectors, np.load("expected.npy"), atol=1e-4, rtol=0)
    int8 = Embedder.load(precision="int8").embed(TEXTS, layer="all")[0].vectors
    assert np.corrcoef(int8.ravel(), vectors.ravel())[0, 1] > 0.98


def check_released_models_and_tasks_give_their_answers():
    senses = downstream.SenseLabeller.load("senses").predict(TEXTS)
    spans = Tagger.load("tagger").predict(TEXTS)
    now = {
        "model": Embedder.load("model").embed_pooled(TEXTS, layer="all"),
        "elmo": Embedder.load("elmo").embed_pooled(TEXTS, layer="all"),
        "classifier": TextClassifier.load("classifier").predict_proba(TEXTS),
        "senses": [sense.margin for some in senses for sense in some],
        "tagger": [[span.start, span.end] for some in spans for span in some],
    }
    for name, then in stored_json("answers.json").items():
        assert_allclose(now[name], then, atol=1e-4, err_msg=name)
    labels = TextClassifier.load("fine-tuned").predict(TEXTS)
    assert list(labels) == stored_json("ids-and-labels.json")["fine-tuned labels"][: len(TEXTS)]
    assert joblib.load("results.joblib")["span"] == spans[0][0]


def check_a_job_in_each_format():
    """The out.* files are what the release wrote for the same commands."""
    for suffix, read_first_row in {
        "parquet": lambda path: pq.read_table(path)["vectors"][0].as_py(),
        "jsonl": lambda path: json_lines(Path(path).read_text("utf-8"))[0]["vectors"],
        "h5": lambda path: h5py.File(path)["0"][:],
    }.items():
        run("embed", "texts.txt", f"new.{suffix}", "--model", "model")
        assert_allclose(read_first_row(f"new.{suffix}"), read_first_row(f"out.{suffix}"), atol=1e-4)
    run("embed", "texts.txt", "new.npy", "--model", "model", "--pooling", "mean")
    assert_allclose(np.load("new.npy"), np.load("out.npy"), atol=1e-4)
    run("embed", "texts.txt", "cut-out.parquet", "--model", "model", "--resume")
    assert pq.read_metadata("cut-out.parquet").num_rows == len(TEXTS)


def check_predictions_pass_through_each_table_format():
    """Each job reads the output of the one before, and the first reads a CSV in CP949."""
    texts = [TEXTS[0], "=1+1", TEXTS[2]]
    Path("in.csv").write_text("\n".join(["review", *texts]), "cp949")
    source = "in.csv"
    for output in ("labels.xlsx", "labels.parquet", "labels.jsonl", "labels.csv"):
        columns = ["--column", "review", "--keep", "review"]
        run("classify", "predict", "classifier", source, output, *columns)
        source = output
    with Path(source).open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["review"] for row in rows] == [TEXTS[0], "'=1+1", TEXTS[2]]
    labels = TextClassifier.load("classifier").predict(texts)
    assert [row["label"] for row in rows] == list(labels)
    assert (
        "=1+1"
        in CalamineWorkbook.from_path("labels.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()[2]
    )


def check_morphemes_and_dictionary_senses():
    assert downstream.embed_morphemes(TEXTS)[0].forms[2] == "은행"
    [words] = SenseTagger.load().tag(TEXTS[:1])
    assert [word.origin for word in words if word.lemma == "은행"] == ["銀行"]
    assert [match.row for match in find("은행", TEXTS[:1], sense="銀行")] == [0]


def check_a_stray_cell_costs_nothing():
    with xlsxwriter.Workbook("stray.xlsx") as book:
        book.add_worksheet().write_column("A1", ["text", TEXTS[0]])
        book.worksheets()[0].write("XFD1048576", "far")
    assert len(json_lines(run("classify", "predict", "classifier", "stray.xlsx"))) == 1


def check_a_worker_that_cannot_start_ends_the_server():
    """uvicorn must not restart it for ever."""
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(
        "import sys, time\n"
        "def fail(*_): time.sleep(1); raise OSError('no room for the model')\n"
        "if '--multiprocessing-fork' in sys.argv:\n"
        "    from koelmo.service.http import server; server.create_app = fail\n"
    )
    command, env = [KOELMO, "serve", "--port", "0", "--workers", "2"], {"PYTHONPATH": "site"}
    done = subprocess.run(command, env=os.environ | env, capture_output=True, timeout=300)
    assert (done.returncode, b"no room" in done.stderr) == (1, True), done.stderr


def check_the_server():
    with served("--task", "names=tagger") as fetch:
        [result] = json.loads(fetch("/v1/token-embeddings", {"texts": TEXTS[:1]}))["results"]
        expected = Embedder.load().embed(TEXTS[:1])[0].vectors
        assert_allclose(result["vectors"], expected, atol=1e-4)
        [result] = json.loads(fetch("/v1/tasks/names", {"texts": TEXTS[:1]}))["results"]
        first_span = result["spans"][0]
        assert [first_span["start"], first_span["end"]] == stored_json("answers.json")["tagger"][0]
        assert "error" in json.loads(fetch("/embed", {"inputs": 1}))
        assert "/v1/senses" in json.loads(fetch("/openapi.json"))["paths"]
        assert b"SwaggerUIBundle" in fetch("/docs/files/swagger-ui-bundle.js")
        assert b"koelmo_" in fetch("/metrics")
        assert b"import" in fetch("/page/main.js")


@contextmanager
def served(*flags):
    """Yields a function that gets a path, or posts a body to it, and returns the reply's bytes."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def fetch(path, body=None):
        content = body and json.dumps(body).encode()
        request = Request(f"http://127.0.0.1:{port}{path}", content)
        try:
            return build_opener(ProxyHandler({})).open(request, timeout=60).read()
        except HTTPError as refusal:
            return refusal.read()

    server = subprocess.Popen([KOELMO, "serve", "--port", str(port), *flags])
    try:
        for _ in range(900):
            assert server.poll() is None, "the server did not start"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield fetch
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    checks = [check for name, check in list(globals().items()) if name.startswith("check_")]
    with tempfile.TemporaryDirectory() as elsewhere, chdir(elsewhere):
        for path in (SOURCE / "tests/stored").glob("version-1*.tar.xz"):
            with tarfile.open(path) as archive:
                archive.extractall(filter="data")
        chosen = [check for check in checks if "".join(sys.argv[2:]) in check.__name__]
        assert chosen, "no check has that name"
        for check in chosen:
            print(check.__name__, flush=True)
            check()
