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

from koelmo.downstream import SenseLabeller, Tagger, TextClassifier
from koelmo.model import Embedder
from koelmo.service.batch.progress import Progress
from tests import elmo_files, samples
from tests.running import ROOT, koelmo

TEXTS = ["민수는 은행에서 대출을 받았다", "", "나무 옆에서 은행을 주웠다"]
SMALL = ["--width", 8, "--hidden", 8, "--filters", 8]  # the archive lives in git
JOBS = {"out.parquet": [], "out.jsonl": [], "out.h5": [], "out.npy": ["--pooling", "mean"]}


def answers():
    """What the things stored in the current folder say of `TEXTS`."""
    return {
        "model": Embedder.load("model").embed_pooled(TEXTS, layer="all").tolist(),
        "elmo": Embedder.load("elmo").embed_pooled(TEXTS, layer="all").tolist(),
        "classifier": TextClassifier.load("classifier").predict_proba(TEXTS).tolist(),
        "senses": [s.margin for some in SenseLabeller.load("senses").predict(TEXTS) for s in some],
        "tagger": [[s.start, s.end] for some in Tagger.load("tagger").predict(TEXTS) for s in some],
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
    SenseLabeller("은행", "model").fit({"money": texts[::2], "nut": texts[1::2]}).save("senses")
    tagger = Tagger("model").fit(ROOT / "docs/examples/entities.bio")
    for weights in tagger._network.state_dict().values():
        weights.mul_(32).round_().div_(32)  # few distinct values compress well
    tagger.save("tagger")
    Path("answers.json").write_text(json.dumps(answers()))


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "x:xz") as archive, tempfile.TemporaryDirectory() as folder:
        with chdir(folder):
            store()
        archive.add(folder, ".")
