import pytest
import torch
from numpy.testing import assert_allclose

from koelmo.model.network.inputs import Inputs
from tests.networks import random_state

CELLS = ["lstm", "gru", "rnn"]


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


@pytest.mark.parametrize("first_release", [False, True])
@torch.no_grad()
def test_the_cloze_guesses_see_a_token_only_through_its_query(tokenizer, first_release):
    network = random_state(tokenizer, first_release=first_release).network
    texts = [tokenizer.split(f"그는 어제 {changed} 상담을 했다") for changed in ("대출", "열매")]
    x, at = network.states(Inputs.of_tokens(texts, tokenizer)).joint_inputs, 3
    assert x.piece_ids[at, 0] != x.piece_ids[at, 1]
    for guess in network.joint.guesses(x, queries=x.words[:, :1].expand_as(x.words)):
        changed = (guess[:, 0] - guess[:, 1]).abs().amax(1) > 1e-6
        assert changed.logical_not().nonzero().flatten().tolist() == [at]


@torch.no_grad()
def test_padding_changes_nothing(tokenizer):
    network = random_state(tokenizer).network
    short, long = tokenizer.split("그는 갔다"), tokenizer.split("은행에서 대출을 받았다 " * 9)
    alone = network(Inputs.of_tokens([short], tokenizer))[:, :, 0]
    beside = network(Inputs.of_tokens([short, long], tokenizer))[:, :, 0]
    assert_allclose(beside[:, : alone.shape[1]], alone, atol=1e-5)
    assert not beside[:, alone.shape[1] :].any()
