import copy
import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from koelmo.downstream import ElmoModule
from koelmo.model import Embedder
from tests.samples import AWKWARD, labelled

TEXTS, LABELS = labelled(40)


@pytest.mark.parametrize("model", ["tiny", "imported"])
def test_the_frozen_module_agrees_with_the_embedder(request, model):
    folder, texts = request.getfixturevalue(model), [*AWKWARD, ""]
    module, embedder = ElmoModule(folder), Embedder.load(folder)
    words = [text.split() for text in texts]
    for (vectors, mask), expected in (
        (module(texts), embedder.embed(texts, layer="average")),
        (module(tokens=words), embedder.embed_tokens(words, layer="average")),
    ):
        assert not vectors[~mask].any()
        for row, real, e in zip(vectors.detach(), mask, expected, strict=True):
            assert_allclose(row[real], e.vectors, atol=1e-4)


def test_the_module_mixes_by_softmax_and_scale(tiny, embedder):
    module = ElmoModule(tiny, dropout=0.5).eval()
    with torch.no_grad():
        module.layer_weights.copy_(torch.tensor([1.0, 2, 3, 4]).log())
        module.scale.fill_(10)
        layers = embedder.embed(TEXTS[:1], layer="all")[0].vectors
        assert_allclose(module(TEXTS[:1])[0][0], np.tensordot([1, 2, 3, 4], layers, 1), atol=1e-3)
        assert 0.4 < (module.train()(TEXTS[:1])[0] == 0).float().mean() < 0.6


@pytest.mark.parametrize("fine_tune", [False, True])
def test_only_a_fine_tuned_network_learns(tiny, fine_tune):
    module = ElmoModule(tiny, fine_tune=fine_tune)
    module(TEXTS)[0].square().sum().backward()
    assert module.layer_weights.grad.any()
    assert (module.network.encoder.filters.weight.grad is not None) == fine_tune


def test_a_module_can_be_copied_and_pickled(tiny):
    elmo, texts = ElmoModule(tiny), ["그는 은행에 갔다"]
    for other in (copy.deepcopy(elmo), pickle.loads(pickle.dumps(elmo))):
        assert torch.equal(other(texts)[0], elmo(texts)[0])
