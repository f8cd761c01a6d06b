"""Samples of what came after version 1: sense prototypes, a sense table and jobs of predictions."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from koelmo.downstream import SenseTagger
from koelmo.model import Embedder
from koelmo.service.batch.progress import Progress
from tests import samples
from tests.running import koelmo
from tests.senses.building.one_word import building_from
from tests.service.batch.helpers import PREDICTION_OUTPUTS

WORD = "은행"
TEXTS = [*samples.sentences(2, seed=9), "은행이 있다"]  # nothing in the last tells its sense
PREDICTIONS = [f"tagged-{output}" for output in PREDICTION_OUTPUTS]


def probabilities(tagged):
    """Of each text's one use of the word."""
    uses = ([word for word in words if word.lemma == WORD] for words in tagged)
    return [{c.entry: c.probability for c in word.candidates} for [word] in uses]


def sense_answers():
    tagged = SenseTagger.load("sense-table").tag(TEXTS)
    return {
        "vectors": Embedder.load("prototypes").embed_pooled(TEXTS).tolist(),
        "probabilities": probabilities(tagged),
    }


def predict(output, *flags):
    koelmo("tag", "predict", "tagger", "texts.txt", output, *flags)


def store_senses():
    """Needs the model, the tagger and the texts that `make.py` stores."""
    texts, senses = samples.labelled(120)
    with tempfile.TemporaryDirectory() as scratch:
        _store_prototypes(texts, senses, Path(scratch))
        _store_table(texts, senses)
    Path("sense-answers.json").write_text(json.dumps(sense_answers()))
    for output in PREDICTIONS:
        predict(output)
        with patch.object(Progress, "advance", side_effect=OSError), suppress(SystemExit):
            predict(f"cut-{output}")


def _store_prototypes(texts, senses, scratch):
    table = samples.write_sense_uses(scratch / "uses.tsv", WORD, texts, senses)
    shutil.copytree("model", "prototypes")
    koelmo("train", "corpus.txt", "--out", "prototypes", "--resume", "--senses", table)
    shutil.rmtree("prototypes/run")


def _store_table(texts, senses):
    """Its dictionary has one word, since the archive lives in git."""
    with building_from(texts, senses):
        koelmo("senses", "build", "--model", "prototypes", "--out", "sense-table")
