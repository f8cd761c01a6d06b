"""Each loss against its definition, written out one token at a time, and by what it trains."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from koelmo.model.folder import ModelFolder
from koelmo.model.network.heads import NO_TAG, TAG_COUNT, TAGS_PER_TOKEN
from koelmo.model.network.inputs import Inputs
from koelmo.model.text.tokenizer import UNKNOWN_ID
from koelmo.training.loop.objective import Objective
from tests.networks import random_state

TEXTS = ["나는 은행에서 대출 상담을 했다", "은행을 주워 나무 옆에서 은행을 대출을 문제와"]
CONTENT_WORDS = {"은행", "상담", "문제"}
# Those that occur only once in their sentence.
CLOZE_TARGETS = [(0, "은행"), (0, "상담"), (1, "문제")]
CLOZE_WEIGHT, TAG_WEIGHT = 0.7, 0.3


class Batch:
    def __init__(self, tokenizer):
        state = random_state(tokenizer, cloze_weight=CLOZE_WEIGHT, tag_weight=TAG_WEIGHT)
        self.network, self.heads, self.tokenizer = state.network, state.heads, tokenizer
        counts = np.zeros(len(tokenizer.pieces))
        counts[UNKNOWN_ID] = 1e9  # every real word is then rare, so none is left out by chance
        self.objective = Objective(
            state, counts, np.isin(tokenizer.pieces, list(CONTENT_WORDS)) * 1.0
        ).eval()
        self.split = list(map(tokenizer.split, TEXTS))
        self.inputs = Inputs.of_tokens(self.split, tokenizer)
        self.states = self.network.states(self.inputs)
        self.tags = torch.randint(1, TAG_COUNT, (*self.inputs.mask.shape, TAGS_PER_TOKEN))
        self.tags[self.inputs.mask == 0] = self.tags[2, 0, 1] = NO_TAG

    def word_vector(self, spelling):
        return self.network.encoder.words(torch.tensor(self.tokenizer.piece_id(spelling)))

    def losses(self):
        return self.objective(self.inputs, self.tags)


@pytest.fixture
def batch(tiny):
    return Batch(ModelFolder(tiny).tokenizer())


def test_the_cloze_loss_picks_each_word_blind_and_from_a_pseudo_homonym(batch, monkeypatch):
    joint, x, queries = batch.network.joint, batch.states.joint_inputs, []
    guesses = joint.guesses
    monkeypatch.setattr(joint, "guesses", lambda x, q: queries.append(q) or guesses(x, q))
    loss = batch.losses()["cloze"]

    candidates = torch.stack([batch.word_vector(word) for _, word in CLOZE_TARGETS])
    total = 0
    for wanted, (text, word) in enumerate(CLOZE_TARGETS):
        at = batch.split[text].spellings.index(word)
        assert queries[0][at, text] @ candidates[wanted] < 0.99
        for weight, guess in zip((2, 1), guesses(x, queries[0]), strict=True):
            cosines = candidates @ joint.soft_normalize(guess[at, text])
            total -= weight * (cosines / 0.3).log_softmax(0)[wanted]
    torch.testing.assert_close(loss, CLOZE_WEIGHT * total / len(CLOZE_TARGETS))


def test_the_tag_loss_reads_the_mean_of_the_layers_below_the_joint_one(batch):
    logits = batch.heads.tags(batch.network(batch.inputs)[:-1].mean(0))
    log_probabilities = logits.unflatten(-1, (TAGS_PER_TOKEN, TAG_COUNT)).log_softmax(-1)
    total = -sum(log_probabilities[(*at, batch.tags[(*at,)])] for at in batch.tags.nonzero())
    # So few tags are divided by the loss's least divisor, not by their own count.
    torch.testing.assert_close(batch.losses()["tags"], TAG_WEIGHT * total / 200)
    batch.tags[:] = NO_TAG
    assert batch.losses()["tags"] == 0


def test_the_identity_loss_compares_the_served_identity_with_the_word_vector(batch):
    size, cosines = batch.network.config.identity_dim, {}
    forward, backward = batch.network(batch.inputs)[-1].chunk(2, -1)
    identities = torch.cat([forward[..., :size], backward[..., :size]], -1)
    for text, tokens in enumerate(batch.split):
        for at, spelling in enumerate(tokens.spellings):
            word = batch.word_vector(spelling)[: 2 * size]
            cosines[spelling] = functional.cosine_similarity(identities[at, text], word, dim=0)
    expected = 1 - torch.stack(list(cosines.values())).mean()
    torch.testing.assert_close(batch.losses()["identity"], expected)


def test_the_total_is_the_sum_of_the_four_losses(batch):
    losses = batch.losses()
    expected = sum(losses[name] for name in ("next_token", "cloze", "tags", "identity"))
    torch.testing.assert_close(losses["total"], expected)


@pytest.mark.parametrize(
    "only_its_loss_trains",
    ["heads.forward_query", "network.joint.read_left", "heads.tags", "network.joint.identity"],
)
def test_each_loss_reaches_the_gradient(batch, only_its_loss_trains):
    batch.losses()["total"].backward()
    assert batch.objective.get_submodule(only_its_loss_trains).weight.grad.any()
