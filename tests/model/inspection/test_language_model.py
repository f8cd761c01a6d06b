import numpy as np
import pytest

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.language_model import LanguageModel
from koelmo.model.network.inputs import Inputs
from koelmo.training.loop.checkpoint import Checkpoint
from koelmo.training.loop.objective import Objective
from tests.samples import MONEY

TEXT = "나는 오늘 은행에서 대출 문제와 예금 상담을 했다."


@pytest.fixture
def language_model(tiny, embedder):
    return LanguageModel(ModelFolder(tiny), embedder)


def test_surprisal_without_torch_is_the_trainers(tiny, language_model):
    state = Checkpoint.load(tiny / "run" / "checkpoint.safetensors")
    objective = Objective(state, *np.ones((2, len(state.tokenizer.pieces)))).eval()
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
        model._cloze_similarity(model._tokenizer.split(text), len(tokens) - 4)
        for text, tokens in zip(texts, embedder.tokenize(texts), strict=True)
    ]
    loan, patient = map(model._tokenizer.piece_id, ("금융", "환자"))
    assert fits[0][loan] > fits[1][loan] + 0.2
    assert fits[1][patient] > fits[0][patient] + 0.2
