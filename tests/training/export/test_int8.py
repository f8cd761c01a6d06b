import numpy as np
import pytest
import torch

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.training.export.exporter import export_checkpoint
from tests.networks import random_state
from tests.samples import sentences

TEXTS = ["배", "똠", *sentences(40), " ".join(sentences(9))]


def exported(tiny, out, *, saturated=False, **settings):
    state = random_state(ModelFolder(tiny).tokenizer(), width=32, **settings)
    if saturated:  # real units then reach the spare units' values, and inputs pass their bound
        with torch.no_grad():
            for parameter in state.network.forward_stack.layers[0].cell.parameters():
                parameter.mul_(50 if parameter.ndim == 1 else 1)  # the biases
    return export_checkpoint(state, out, None)


def shift_with_batch(folder):
    """The largest difference between a text alone, in a new embedder, and in a batch."""
    together = Embedder.load(folder, precision="int8").embed(TEXTS, layer="all")
    embedder = Embedder.load(folder, precision="int8")
    alone = (embedder.embed([text], layer="all")[0] for text in TEXTS)
    return max(np.abs(a.vectors - b.vectors).max() for a, b in zip(alone, together, strict=True))


@pytest.mark.parametrize(
    "settings",
    [{"hidden": 32}, {"hidden": 23}, {"hidden": 24, "saturated": True, "int8_input_bound": 1.0}],
)
def test_steady_int8_gives_a_text_the_same_vectors_in_any_batch(tiny, tmp_path, settings):
    assert exported(tiny, tmp_path, **settings).has_steady_int8
    assert shift_with_batch(tmp_path) < 1e-4


def test_without_a_bound_the_vectors_move_with_the_batch(tiny, tmp_path, caplog):
    assert not exported(tiny, tmp_path, hidden=32, int8_input_bound=None).has_steady_int8
    assert shift_with_batch(tmp_path) > 1e-3
    assert "shift a little with their batch" in caplog.text


@pytest.mark.parametrize("hidden", [32, 23])
def test_steady_int8_is_close_to_float32_across_a_long_texts_windows(tiny, tmp_path, hidden):
    exported(tiny, tmp_path, hidden=hidden)
    [rounded], [exact] = (
        Embedder.load(tmp_path, "cpu", precision=precision).embed(
            [" ".join(sentences(300))], layer=2
        )
        for precision in ("int8", "float32")
    )
    assert len(exact.tokens) > 2048
    errors = np.abs(rounded.vectors - exact.vectors)
    # By token, so that a bad window shows. A single value that was clipped may be far off.
    assert 0 < errors.mean(axis=1).max() < 0.05
