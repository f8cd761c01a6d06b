import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tests.elmo_files import sigmoid
from tests.networks import random_state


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
