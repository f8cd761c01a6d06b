"""Pickles of the objects that run a model, and of what a sense tagger returns."""

import json
import pickle
from pathlib import Path

from koelmo import downstream
from koelmo.downstream import SenseTagger, embed_morphemes
from koelmo.model import Embedder
from tests.stored.senses import TEXTS, WORD, probabilities

GLOSSARY = """word,definition,example
은행,피를 모아 두는 곳,혈액 은행에 피가 모자란다|헌혈한 피는 은행에 보관한다
"""
MODULE_TEXTS = ["민수는 은행에서 대출을 받았다"]


def pickled(name):
    return pickle.loads(Path(f"{name}.pickle").read_bytes())


def pickled_answers():
    tagged = {name: pickled(name).tag(TEXTS) for name in ("sense-tagger", "glossary-tagger")}
    return {
        "id": pickled("embedder").model_id,
        "vectors": pickled("embedder").embed_pooled(TEXTS).tolist(),
        **{name: probabilities(words) for name, words in tagged.items()},
    }


def store_pickles():
    """Needs the model with prototypes and the sense table that `senses.py` stores."""
    Path("glossary.csv").write_text(GLOSSARY, encoding="utf-8")
    embedder, tagger = Embedder.load("prototypes"), SenseTagger.load("sense-table")
    objects = {
        "embedder": embedder,
        "sense-tagger": tagger,
        "glossary-tagger": SenseTagger.load("sense-table", glossary="glossary.csv"),
        "words": [[w for w in words if w.lemma == WORD] for words in tagger.tag(TEXTS)],
        "morphemes": embed_morphemes(TEXTS, embedder),
    }
    for name, stored in objects.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(stored))
    Path("pickled-answers.json").write_text(json.dumps(pickled_answers()))


def store_other_pickles():
    """Torch modules, tasks that are not fitted, an error, and spaCy's objects."""
    nlp = downstream.spacy_pipeline(model="model")
    objects = {
        "module": downstream.ElmoModule("model"),
        "elmo-module": downstream.ElmoModule("elmo"),
        "unfitted-classifier": downstream.TextClassifier("model"),
        "unfitted-tagger": downstream.Tagger("model"),
        "unfitted-labeller": downstream.SenseLabeller("은행", "model"),
        "unfitted-vectorizer": downstream.ElmoVectorizer("model"),
        "error": downstream.TaskError("x"),
        "nlp": nlp,
        "doc": nlp(MODULE_TEXTS[0]),
    }
    Path("others").mkdir()
    for name, stored in objects.items():
        Path(f"others/{name}.pickle").write_bytes(pickle.dumps(stored))
        if name.endswith("module"):
            Path(f"others/{name}.json").write_text(json.dumps(stored(MODULE_TEXTS)[0].tolist()))
