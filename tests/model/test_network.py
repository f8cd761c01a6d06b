import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from koelmo.model.folder import ModelFolder
from koelmo.model.network.inputs import Inputs
from tests.elmo_files import sigmoid
from tests.networks import random_state

CELLS = ["lstm", "gru", "rnn"]


def lstm_step(from_x, from_h, h, c):
    input_gate, forget_gate, candidate, output_gate = np.split(from_x + from_h, 4)
    c = sigmoid(forget_gate) * c + sigmoid(input_gate) * np.tanh(candidate)
    return sigmoid(output_gate) * np.tanh(c), c


def gru_step(from_x, from_h, h, c):
    (x_reset, x_update, x_new), (h_reset, h_update, h_new) = (
        np.split(from_x, 3),
        np.split(from_h, 3),
    )
    reset, update = sigmoid(x_reset + h_reset), sigmoid(x_update + h_update)
    return (1 - update) * np.tanh(x_new + reset * h_new) + update * h, c


def rnn_step(from_x, from_h, h, c):
    return np.tanh(from_x + from_h), c


@pytest.fixture
def tokenizer(tiny):
    return ModelFolder(tiny).tokenizer()


@pytest.mark.parametrize(
    ("cell", "step"), [("lstm", lstm_step), ("gru", gru_step), ("rnn", rnn_step)]
)
def test_a_layer_follows_its_cells_equations(tokenizer, cell, step):
    layer = random_state(tokenizer, cell=cell, hidden=24).network.forward_stack.layers[0]
    w = {name: value.double().numpy() for name, value in layer.state_dict().items()}
    inputs = torch.randn(9, 1, 16)

    h, c, expected = np.zeros(24), np.zeros(24), []
    for x in inputs[:, 0].numpy():
        from_x = w["cell.weight_ih_l0"] @ x + w["cell.bias_ih_l0"]
        h, c = step(from_x, w["cell.weight_hh_l0"] @ h + w["cell.bias_hh_l0"], h, c)
        y = w["carry"] * x + w["projection.weight"] @ h
        expected.append(
            (y - y.mean()) / np.sqrt(y.var() + 1e-5) * w["norm.weight"] + w["norm.bias"]
        )
    assert_allclose(layer(inputs)[:, 0].detach(), expected, atol=1e-5)


@pytest.mark.parametrize("cell", CELLS)
@torch.no_grad()
def test_a_stack_never_sees_what_it_has_not_read(tokenizer, cell):
    network = random_state(tokenizer, cell=cell, depth=3).network
    texts = [tokenizer.split(f"a b c {changed} e f g") for changed in "xy"]
    states = network.states(Inputs.of_tokens(texts, tokenizer))

    def changed(layer):
        return ((layer[:, 0] - layer[:, 1]).abs().amax(1) > 1e-6).tolist()

    assert [changed(layer) for layer in states.forward] == [[False] * 3 + [True] * 4] * 3
    assert [changed(layer) for layer in states.backward] == [[True] * 4 + [False] * 3] * 3
    # Nor does either cloze guess see the token that it guesses.
    assert changed(states.left) == [False] * 4 + [True] * 3
    assert changed(states.right) == [True] * 3 + [False] * 4


@torch.no_grad()
def test_padding_changes_nothing(tokenizer):
    network = random_state(tokenizer).network
    short, long = tokenizer.split("그는 갔다"), tokenizer.split("은행에서 대출을 받았다 " * 9)
    alone = network(Inputs.of_tokens([short], tokenizer))[:, :, 0]
    beside = network(Inputs.of_tokens([short, long], tokenizer))[:, :, 0]
    assert_allclose(beside[:, : alone.shape[1]], alone, atol=1e-5)
    assert not beside[:, alone.shape[1] :].any()
