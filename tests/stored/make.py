"""Stores one of everything, as this version writes it: `python -m tests.stored.make NAME.tar.xz`.

Run it for a release that changes a format. Never replace an archive that is already here.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import patch

import joblib
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from koelmo.downstream import ElmoVectorizer, SenseLabeller, Tagger, TextClassifier, group_senses
from koelmo.model import Embedder
from koelmo.service.batch.progress import Progress
from tests import elmo_files, samples
from tests.networks import torch_layers
from tests.running import ROOT, koelmo
from tests.stored.pickles import store_other_pickles, store_pickles
from tests.stored.senses import store_senses

TEXTS = ["민수는 은행에서 대출을 받았다", "", "나무 옆에서 은행을 주웠다"]
# Longer than the joint layer's reach, and with repeated words, so that each of its settings shows.
LONG_TEXT = " ".join(samples.sentences(4, seed=9))
SMALL = ["--width", 8, "--hidden", 8, "--filters", 8]  # the archive lives in git
JOBS = {"out.parquet": [], "out.jsonl": [], "out.h5": [], "out.npy": ["--pooling", "mean"]}


def answers():
    """What the things stored in the current folder say of `TEXTS`."""
    found = {
        "model": Embedder.load("model").embed_pooled(TEXTS, layer="all").tolist(),
        "elmo": Embedder.load("elmo").embed_pooled(TEXTS, layer="all").tolist(),
        "classifier": TextClassifier.load("classifier").predict_proba(TEXTS).tolist(),
        "senses": [s.margin for some in SenseLabeller.load("senses").predict(TEXTS) for s in some],
        "tagger": [[s.start, s.end] for some in Tagger.load("tagger").predict(TEXTS) for s in some],
    }
    if Path("multi-label").exists():  # version 1 had none
        several = TextClassifier.load("multi-label")
        found["multi-label"] = several.predict_proba(TEXTS).tolist()
        found["multi-label thresholds"] = several.thresholds_.tolist()
    return found


def token_vectors(model):
    """Every layer of `LONG_TEXT`: from onnxruntime, and from torch."""
    [served] = Embedder.load(model).embed([LONG_TEXT], layer="all")
    return served.vectors, torch_layers(model, LONG_TEXT)


def ids_and_labels():
    """What must come out exactly as it did, from the folders and from the joblib dumps."""
    texts = [*TEXTS, *samples.sentences(6, seed=9)]
    found = {f"{model} id": Embedder.load(model).model_id for model in ("model", "elmo")}
    kinds = {
        "classifier": TextClassifier,
        "fine-tuned": TextClassifier,
        "tagger": Tagger,
        "senses": SenseLabeller,
    }
    tasks = {name: kind.load(name) for name, kind in kinds.items()}
    tasks |= {f"{name}.joblib": joblib.load(f"{name}.joblib") for name in kinds}
    for name, task in tasks.items():
        found[f"{name} id"] = task.model_id
        found[f"{name} labels"] = [
            [[part.start, part.end, part.label] for part in result]
            if isinstance(result, list)
            else result
            for result in task.predict(texts)
        ]
    for model in ("model", "elmo"):
        pipeline = joblib.load(f"{model}-pipeline.joblib")
        found[f"{model} pipeline id"] = pipeline[0]._model.manifest.id
        found[f"{model} pipeline labels"] = pipeline.predict(texts).tolist()
    return found


def dumped_numbers():
    """The probabilities that the joblib dumps give for `TEXTS`."""
    names = ("classifier", "fine-tuned", "model-pipeline", "elmo-pipeline")
    return {name: joblib.load(f"{name}.joblib").predict_proba(TEXTS).tolist() for name in names}


def results():
    """One of each object that the library returns, which users may have stored too."""
    texts, labels = samples.labelled(20)
    embedder = Embedder.load("model")
    return {
        "embedding": embedder.embed(TEXTS)[0],
        "token": embedder.tokenize(TEXTS)[0][0],
        "span": Tagger.load("tagger").predict(TEXTS)[0][0],
        "sense": SenseLabeller.load("senses").predict(TEXTS)[0][0],
        "occurrence": group_senses("은행", texts, 2, model="model")[0][0],
        "scores": TextClassifier("model").cross_validate(texts, labels)["koelmo"],
    }


def embed(output, *flags):
    koelmo("embed", "texts.txt", output, "--model", "model", *flags)


def store():
    corpus = samples.write_lines(Path("corpus.txt"), samples.sentences(200))
    koelmo("train", corpus, "--out", "model", "--preset", "tiny", "--epochs", 2, *SMALL)
    shutil.rmtree("model/run/tensorboard")  # its file names hold the machine's
    koelmo("import-elmo", *elmo_files.write(Path.cwd()), "--out", "elmo")

    samples.write_lines(Path("texts.txt"), TEXTS)
    for output, flags in JOBS.items():
        embed(output, *flags)
        with patch.object(Progress, "advance", side_effect=OSError), suppress(SystemExit):
            embed(f"cut-{output}", *flags)

    texts, labels = samples.labelled(20)
    TextClassifier("model").fit(texts, labels).save("classifier")
    several = [[label, "evening"][: 1 + n % 3 // 2] for n, label in enumerate(labels)]
    TextClassifier("model").fit(texts, several).save("multi-label")
    SenseLabeller("은행", "model").fit({"money": texts[::2], "nut": texts[1::2]}).save("senses")
    tagger = Tagger("model").fit(ROOT / "docs/examples/entities.bio")
    for weights in tagger._head.weights.values():
        weights[:] = (weights * 32).round() / 32  # few distinct values compress well
    tagger.save("tagger")
    Path("answers.json").write_text(json.dumps(answers()))
    store_objects()
    store_senses()
    store_pickles()
    store_other_pickles()


def store_objects():
    texts, labels = samples.labelled(20)
    TextClassifier("model", fine_tune=True).fit(texts, labels).save("fine-tuned")
    # Fitted anew, since a loaded object holds less than the one that was saved.
    objects = {
        "classifier": TextClassifier("model").fit(texts, labels),
        "fine-tuned": TextClassifier("model", fine_tune=True).fit(texts, labels),
        "senses": SenseLabeller("은행", "model").fit({"money": texts[::2], "nut": texts[1::2]}),
        "tagger": Tagger.load("tagger"),
        "results": results(),
    }
    for model in ("model", "elmo"):
        pipeline = make_pipeline(ElmoVectorizer(model), LogisticRegression())
        objects[f"{model}-pipeline"] = pipeline.fit(texts, labels)
    for name, stored in objects.items():
        joblib.dump(stored, f"{name}.joblib")
    joblib.dump({model: token_vectors(model)[0] for model in ("model", "elmo")}, "vectors.joblib")
    Path("ids-and-labels.json").write_text(json.dumps(ids_and_labels()))
    Path("dumped-numbers.json").write_text(json.dumps(dumped_numbers()))


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "x:xz") as archive, tempfile.TemporaryDirectory() as folder:
        with chdir(folder):
            store()
        archive.add(folder, ".")
