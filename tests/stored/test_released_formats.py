"""What a released version stored must open whole in this one."""

import json
import pickle
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from koelmo.downstream import TaskError
from koelmo.downstream.legacy.moved import MOVED
from koelmo.downstream.task import load_task
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from tests import samples
from tests.running import koelmo
from tests.service.batch.helpers import content
from tests.stored.make import (
    JOBS,
    TEXTS,
    answers,
    dumped_numbers,
    embed,
    ids_and_labels,
    results,
    token_vectors,
)
from tests.stored.pickles import MODULE_TEXTS, pickled, pickled_answers
from tests.stored.senses import PREDICTIONS, predict, sense_answers

TASKS = ["classifier", "fine-tuned", "tagger", "senses"]
since_version_2 = pytest.mark.parametrize("stored", ["version-2"], indirect=True)
# 0.3.0 changed the formats of models, checkpoints, sense tables and pickles.
every_version = pytest.mark.parametrize("stored", [f"version-{n}" for n in "123"], indirect=True)
since_senses = pytest.mark.parametrize("stored", ["version-2", "version-3"], indirect=True)


@pytest.fixture(autouse=True, params=["version-1", "version-2"])
def stored(request, tmp_path, monkeypatch):
    for path in Path(__file__).parent.glob(f"{request.param}*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


@every_version
@pytest.mark.parametrize(
    ("file", "compute"), [("answers.json", answers), ("dumped-numbers.json", dumped_numbers)]
)
def test_models_and_tasks_give_the_numbers_that_they_gave(file, compute):
    now, stored = compute(), json.loads(Path(file).read_bytes())
    assert now.keys() == stored.keys()
    for name, then in stored.items():
        assert then
        assert_allclose(now[name], then, atol=1e-4, err_msg=name)


@every_version
def test_ids_and_predicted_labels_are_unchanged():
    assert ids_and_labels() == json.loads(Path("ids-and-labels.json").read_bytes())


@pytest.mark.parametrize("model", ["model", "elmo"])
def test_onnxruntime_and_torch_both_give_the_released_vectors(model):
    for vectors in token_vectors(model):
        assert_allclose(vectors, joblib.load("vectors.joblib")[model], atol=1e-4, rtol=0)


def test_dumped_results_open_as_todays_classes():
    then, now = joblib.load("results.joblib"), results()
    assert {name: type(value) for name, value in then.items()} == {
        name: type(value) for name, value in now.items()
    }
    assert_allclose(then.pop("embedding").span(4, 6), now["embedding"].span(4, 6), atol=1e-4)
    assert then.pop("sense").margin == pytest.approx(now["sense"].margin, abs=1e-4)
    assert then == {name: now[name] for name in then}


@every_version
def test_a_checkpoint_exports_and_trains_on():
    koelmo("export", "model", "--out", "again", "--name", "model")
    assert Embedder.load("again").model_id == Embedder.load("model").model_id
    assert_allclose(token_vectors("again")[0], joblib.load("vectors.joblib")["model"], atol=1e-4)
    koelmo("train", "corpus.txt", "--out", "model", "--resume", "--epochs", 3)
    assert ModelFolder("model").manifest.training["progress"]["epochs"] >= 3


@pytest.mark.parametrize(("output", "flags"), JOBS.items())
def test_a_finished_job_is_known_and_a_cut_one_resumes(output, flags, caplog):
    caplog.set_level("INFO", "koelmo")
    embed(output, *flags, "--resume")
    assert "already complete" in caplog.text
    assert Path(f"cut-{output}.partial").is_dir()
    embed(f"cut-{output}", *flags, "--resume")
    assert content(Path(f"cut-{output}")) == content(Path(output))


@since_version_2
@pytest.mark.parametrize("output", PREDICTIONS)
def test_a_finished_job_of_predictions_is_known_and_a_cut_one_resumes(output, caplog):
    caplog.set_level("INFO", "koelmo")
    predict(output, "--resume")
    assert "already complete" in caplog.text
    assert Path(f"cut-{output}.partial").is_dir()
    predict(f"cut-{output}", "--resume")
    assert content(Path(f"cut-{output}")) == content(Path(output))


@since_senses
def test_sense_prototypes_and_a_sense_table_give_the_numbers_that_they_gave():
    now, then = sense_answers(), json.loads(Path("sense-answers.json").read_bytes())
    assert_allclose(now["vectors"], then["vectors"], atol=1e-4)
    assert now["probabilities"] == [pytest.approx(p, abs=1e-3) for p in then["probabilities"]]


@since_senses
def test_a_pickled_embedder_and_sense_tagger_answer_as_they_did():
    now, then = pickled_answers(), json.loads(Path("pickled-answers.json").read_bytes())
    assert now["id"] == then["id"]
    assert_allclose(now["vectors"], then["vectors"], atol=1e-4)
    assert now["sense-tagger"] == [pytest.approx(p, abs=1e-3) for p in then["sense-tagger"]]
    assert [p.keys() for p in now["glossary-tagger"]] == [p.keys() for p in then["glossary-tagger"]]


@since_senses
def test_pickled_words_and_morphemes_keep_their_fields():
    then = json.loads(Path("pickled-answers.json").read_bytes())["sense-tagger"]
    words = [word for [word] in pickled("words")]
    assert [{c.entry: c.probability for c in word.candidates} for word in words] == then
    assert {(word.lemma, word.end - word.start) for word in words} == {("은행", 2)}
    assert pickled("morphemes")[-1].forms[0] == "은행"


def test_pickled_modules_give_the_vectors_that_they_gave():
    answers = list(Path("others").glob("*module.json"))
    assert answers
    for path in answers:
        vectors, _ = pickled(path.with_suffix(""))(MODULE_TEXTS)
        assert_allclose(vectors.tolist(), json.loads(path.read_bytes()), atol=1e-4)


def test_pickled_tasks_that_were_not_fitted_can_be():
    others = {path.stem: pickled(path.with_suffix("")) for path in Path("others").glob("*.pickle")}
    texts, labels = samples.labelled(20)
    assert others["unfitted-classifier"].fit(texts, labels).predict(texts) == labels
    assert len(others["unfitted-vectorizer"].fit_transform(texts)) == len(texts)
    senses = {"money": texts[::2], "nut": texts[1::2]}
    assert others["unfitted-labeller"].fit(senses).labels == list(senses)
    assert isinstance(others["error"], TaskError)


@since_version_2
def test_each_old_path_can_be_the_first_that_a_process_imports():
    script = """
import sys
for module in sys.argv[1:]:
    __import__(module)  # as pickle does
    for name in [name for name in sys.modules if name.startswith("koelmo")]:
        del sys.modules[name]
"""
    paths = [f"koelmo.{path}" for path in MOVED if path.startswith("downstream")]
    subprocess.run([sys.executable, "-c", script, *paths], check=True)


def test_what_was_dumped_is_pickled_again_under_public_names_alone():
    dumped = {path.stem: joblib.load(path) for path in Path().glob("*.joblib")}
    dumped |= {path.stem: joblib.load(path) for path in Path("others").glob("unfitted-*")}
    dumped["embedder"] = Embedder.load("model")
    for name, then in dumped.items():
        content = pickle.dumps(then, protocol=2)  # this one writes each module's name as a line
        modules = set(re.findall(rb"c(koelmo[\w.]*)\n", content))
        assert modules <= {b"koelmo.model", b"koelmo.downstream"}, name
        now = pickle.loads(content)
        assert type(now) is type(then)
        if name in TASKS:
            assert modules
            assert (now.model_id, now.results(TEXTS)) == (then.model_id, then.results(TEXTS))
        elif name.endswith("pipeline"):
            assert (now.predict_proba(TEXTS) == then.predict_proba(TEXTS)).all()


def test_released_tasks_predict_with_no_extra_installed():
    script = f"""
import json, sys
sys.modules.update(dict.fromkeys(["torch", "sklearn", "scipy", "onnx", "pandas"]))
from koelmo.downstream import TextClassifier
from koelmo.downstream.task import load_task
results = {{name: load_task(name).results({TEXTS!r}) for name in {TASKS!r}}}
try:
    TextClassifier("model").fit(["a", "b"], [0, 1])
except ModuleNotFoundError as error:
    print(json.dumps([results, str(error)]))
"""
    results, advice = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert results == {name: load_task(name).results(TEXTS) for name in TASKS}
    assert "needs the sklearn extra" in advice


def test_a_dumped_task_can_be_saved_and_a_dumped_classifier_cloned():
    for name in TASKS:
        dumped = joblib.load(f"{name}.joblib")
        dumped.save(f"again/{name}")
        assert load_task(f"again/{name}").results(TEXTS) == dumped.results(TEXTS)
    assert clone(joblib.load("fine-tuned.joblib")).fine_tune is True


@pytest.mark.parametrize("name", ["classifier", "tagger", "senses"])
def test_any_key_that_is_lost_or_changed_in_task_json_is_a_clear_error(name):
    path = Path(name, "task.json")
    about = json.loads(path.read_bytes())
    settings = about["settings"]
    damaged = [[], *_damaged(about), *(about | {"settings": s} for s in _damaged(settings))]
    for labels in (settings["labels"] + ["more"], settings["labels"][:1] * 2):
        damaged.append(about | {"settings": settings | {"labels": labels}})
    for text in ["", "{", *map(json.dumps, damaged)]:
        path.write_text(text)
        with pytest.raises(TaskError, match=f"^{name} is damaged"):
            load_task(name)
    path.write_text(json.dumps(about, indent=2), "utf-8-sig")  # as an editor may save it
    assert load_task(name).labels == settings["labels"]


def _damaged(mapping):
    for key in mapping:
        yield {name: value for name, value in mapping.items() if name != key}
        yield mapping | {key: [[0]]}


def test_any_file_that_is_lost_or_cut_off_is_a_clear_error():
    for path in list(Path("senses").rglob("*.*")):
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(TaskError, match="senses"):
            load_task("senses")
        path.unlink()
        with pytest.raises(TaskError, match="senses"):
            load_task("senses")
        path.write_bytes(whole)
