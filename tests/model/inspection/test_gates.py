import numpy as np
import pytest
import torch

from koelmo.model import Embedder, ModelError
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.gates import Gates
from koelmo.model.inspection.language_model import LanguageModel
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.weights import load_network

TEXT = "나는 오늘 은행에서 대출 문제와 예금 상담을 했다."


@torch.no_grad()
def test_the_gates_shown_are_those_of_the_real_cell(tiny, embedder):
    folder = ModelFolder(tiny)
    tokenizer, network = folder.tokenizer(), load_network(folder)
    inputs = Inputs.of_tokens([tokenizer.split(TEXT)], tokenizer)
    x = network.states(inputs).backward[0].flip(0)[:, 0]
    cell = network.backward_stack.layers[1].cell
    before = torch.cat([torch.zeros(1, 32), cell(x)[0][:-1]])
    driven = x @ cell.weight_ih_l0.T + before @ cell.weight_hh_l0.T
    i, f, _, o = (driven + cell.bias_ih_l0 + cell.bias_hh_l0).sigmoid().flip(0).chunk(4, 1)
    shown = Gates(folder, embedder).along(TEXT, 2)["backward"]
    np.testing.assert_allclose(shown, torch.stack([f, i, o]), atol=1e-4)


@pytest.mark.parametrize(("kind", "lack"), [(Gates, "no gates"), (LanguageModel, "no language")])
def test_an_imported_model_says_what_it_lacks(imported, kind, lack):
    with pytest.raises(ModelError, match=lack):
        kind(ModelFolder(imported), Embedder.load(imported))
