from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from koelmo.evaluation.encoders import koelmo_encoder
from koelmo.evaluation.homonyms import Homonyms
from koelmo.formats.labelled_texts import read_labelled
from koelmo.model import Embedder
from koelmo.model.arrays import unit_length
from koelmo.model.folder import BUNDLED, ModelFolder
from koelmo.training.export.model_card import model_card
from tests.networks import torch_layers
from tests.running import shared_data


@pytest.fixture(scope="module")
def bundled(device):
    return Embedder.load(device=device)


def test_it_is_small_and_has_its_card(bundled):
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 32_000_000
    card = (BUNDLED / "README.md").read_text("utf-8")
    assert bundled.model_id in card
    manifest = ModelFolder().manifest  # its notes pass to the models that continue it
    assert card == model_card(manifest)
    assert "CC BY-SA 4.0" in card


def test_it_splits_morphemes_and_agrees_with_torch(bundled):
    [e] = bundled.embed(["그는 은행에 갔다"], layer="all")
    assert e.tokens == ["그", "는", "은행", "에", "갔", "다"]
    np.testing.assert_allclose(e.vectors, torch_layers(BUNDLED, "그는 은행에 갔다"), atol=1e-4)


def test_it_keeps_a_noun_apart_from_its_particle(bundled):
    [e] = bundled.embed(["배가 아픈데 차가 막힌다"])
    assert {"배", "차"} <= set(e.tokens)


def test_the_forms_of_a_verb_group_by_sense(bundled):
    writing = ["편지를 썼다", "일기를 쓰고 잤다", "소설을 쓴다"]
    wearing = ["모자를 썼다", "안경을 쓰고 나갔다", "헬멧을 쓴다"]
    vectors = unit_length(np.array([e.span(4, 5) for e in bundled.embed(writing + wearing)]))
    cosines = vectors @ vectors.T
    assert min(cosines[:3, :3].min(), cosines[3:, 3:].min()) > cosines[:3, 3:].max()


def homonym_scores(path, bundled):
    scores = Homonyms.read(path).scores(koelmo_encoder(ModelFolder(), bundled))
    return {score.measure: score.value for score in scores if score.view == "default"}


def test_it_tells_senses_apart_on_the_homonym_set(bundled):
    scores = homonym_scores(shared_data("eval/homonyms/dev.jsonl"), bundled)
    assert scores["homonyms"] >= 90
    assert scores["word identity"] >= 90


# The two files below were written for these tests, and are model-labelled. They need no other data.
# Each bar lies between the model's score and its score with one part of the joint layer off.
def test_it_tells_senses_apart_in_our_own_sentences(bundled):
    scores = homonym_scores(Path(__file__).with_name("homonyms.tsv"), bundled)
    assert scores["homonyms"] >= 96
    assert scores["word identity"] >= 97


def test_reviews_of_one_tone_are_closer_to_each_other(bundled):
    texts, labels = read_labelled(Path(__file__).with_name("reviews.tsv"))
    vectors = bundled.embed_pooled(texts)
    vectors = unit_length(vectors - vectors.mean(0))
    pairs = np.triu_indices(len(texts), 1)
    same_tone = np.equal.outer(labels, labels)[pairs]
    assert roc_auc_score(same_tone, (vectors @ vectors.T)[pairs]) >= 0.65


@pytest.mark.parametrize("repeats", [1, 200])  # the longer text runs a window at a time
def test_the_prototypes_move_only_the_top_layer_of_words_with_senses(repeats):
    embedder, texts = Embedder.load(), ["그는 은행에서 돈을 찾았다 " * repeats]
    [served], [before] = embedder.embed(texts, layer="all"), embedder.embed_before_prototypes(texts)
    moved = np.abs(served.vectors - before.vectors).max(-1) > 1e-3  # (layers, tokens)
    assert not moved[:-1].any()
    assert moved[-1, served.tokens.index("은행")]
    assert not moved[-1, served.tokens.index("에서")]  # a particle has no senses
