import numpy as np
import pytest
import torch

from koelmo.model import Embedder, Embedding, ModelError
from koelmo.model.folder import ModelFolder
from koelmo.model.gates import Gates
from koelmo.model.language_model import LanguageModel
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.weights import load_network
from koelmo.model.occurrences import occurrences
from koelmo.training.checkpoint import Checkpoint
from koelmo.training.objective import Objective
from tests.samples import MONEY

TEXT = "나는 오늘 은행에서 대출 문제와 예금 상담을 했다."


@pytest.fixture
def language_model(tiny, embedder):
    return LanguageModel(ModelFolder(tiny), embedder)


def test_surprisal_without_torch_is_the_trainers(tiny, language_model):
    state = Checkpoint.load(tiny / "run" / "checkpoint.safetensors")
    objective = Objective(state, np.ones(len(state.tokenizer.pieces))).eval()
    expected = objective.surprisal(Inputs.of_tokens([state.tokenizer.split(TEXT)], state.tokenizer))
    np.testing.assert_allclose(language_model.surprisal(TEXT).sum(1), expected, rtol=0.01)


def test_substitutes_fit_the_place(language_model, embedder):
    index = embedder.embed([TEXT])[0].tokens.index("대출")
    assert {word for word, _ in language_model.substitutes(TEXT, index, 3)} <= set(MONEY)
    offered = language_model.substitutes(TEXT, index, 10_000)
    assert all(word.isalpha() for word, _ in offered)


def test_substitutes_follow_the_sentences_subject():
    embedder = Embedder.load()
    model = LanguageModel(ModelFolder(), embedder)
    texts = [
        "대출 이자와 예금 금리를 알아보러 은행에 갔다",
        "의사에게 수술과 치료를 받으러 병원에 갔다",
    ]
    fits = [
        model._fit_with_subject(model._tokenizer.split(text), len(tokens) - 4)
        for text, tokens in zip(texts, embedder.tokenize(texts), strict=True)
    ]
    loan, patient = map(model._tokenizer.piece_id, ("금융", "환자"))
    assert fits[0][loan] > fits[1][loan] + 0.2
    assert fits[1][patient] > fits[0][patient] + 0.2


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


def test_a_word_is_not_found_inside_another():
    text = "배우가 선배와 배를 탔다"
    assert occurrences("배", text, Embedder.load().embed([text])[0]) == [(8, 9)]


@pytest.mark.parametrize(
    ("text", "found"), [("차를", True), ("차입니다", True), ("차이", False), ("차이는", False)]
)
def test_a_particle_must_agree_with_its_word(text, found):
    one_token = Embedding([text], [(0, len(text))], np.zeros((1, 2), np.float32))
    assert bool(occurrences("차", text, one_token)) == found
