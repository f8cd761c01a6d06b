import torch

from koelmo.downstream.classify import fine_tuning
from koelmo.downstream.classify.targets import Targets
from koelmo.downstream.features.module import ElmoModule
from koelmo.model.sharing import own_copy
from tests.samples import labelled


def test_every_part_of_a_long_text_is_trained_on_in_bounded_batches(tiny, monkeypatch):
    monkeypatch.setattr(fine_tuning, "_WINDOW_CHARACTERS", 20)
    trained, forward = [], ElmoModule.forward

    def noting(module, texts):
        trained.extend([texts] * torch.is_grad_enabled())
        return forward(module, texts)

    monkeypatch.setattr(ElmoModule, "forward", noting)
    texts = ["".join(labelled(30, seed)[0]) for seed in (0, 1)]
    fine_tuning.fine_tuned(own_copy(tiny), texts, Targets.of(["a", "b"], 2), "cpu")
    whole = "".join(window for windows in trained[::2] for window in windows)  # each runs twice
    assert all(text.rstrip(".") in whole for text in texts)
    assert max(map(len, trained)) == 32
