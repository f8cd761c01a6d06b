import numpy as np
import pytest

from koelmo.downstream.evaluation.encoders import koelmo_encoder
from koelmo.downstream.evaluation.homonyms import Homonyms
from koelmo.model import Embedder
from koelmo.model.folder import BUNDLED, ModelFolder
from tests.networks import torch_layers
from tests.running import shared_data


@pytest.fixture(scope="module")
def bundled(device):
    return Embedder.load(device=device)


def test_it_is_small_and_has_its_card(bundled):
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 25_000_000
    card = (BUNDLED / "README.md").read_text("utf-8")
    assert bundled.model_id in card
    assert "CC BY-SA 4.0" in card


def test_it_splits_morphemes_and_agrees_with_torch(bundled):
    [e] = bundled.embed(["그는 은행에 갔다"], layer="all")
    assert e.tokens == ["그", "는", "은행", "에", "갔", "다"]
    np.testing.assert_allclose(e.vectors, torch_layers(BUNDLED, "그는 은행에 갔다"), atol=1e-4)


def test_it_tells_senses_apart_on_the_homonym_set(bundled):
    homonyms = Homonyms.read(shared_data("eval/homonyms/dev.jsonl"))
    scores = homonyms.scores(koelmo_encoder(ModelFolder(), bundled))
    default = {score.measure: score.value for score in scores if score.view == "default"}
    assert default["homonyms"] >= 80
    assert default["word identity"] >= 90
