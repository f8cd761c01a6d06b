import numpy as np
import onnx
import pytest
import torch

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.training.errors import TrainingError
from koelmo.training.export import recurrent_graph
from koelmo.training.export.exporter import export_checkpoint
from tests.networks import random_state, torch_layers
from tests.running import koelmo


@pytest.fixture
def tokenizer(tiny):
    return ModelFolder(tiny).tokenizer()


@pytest.mark.parametrize(
    "sizes",
    [
        {"cell": "lstm", "depth": 3, "width": 20, "hidden": 28},
        {"cell": "gru", "depth": 2, "highways": 1},
        {"cell": "rnn", "depth": 1, "hidden": 7},
        {"cell": "lstm", "first_release": True},
    ],
)
def test_any_shape_runs_on_a_fused_operator_and_agrees_with_torch(
    tokenizer, tmp_path, device, sizes
):
    export_checkpoint(random_state(tokenizer, **sizes), tmp_path, None)
    graph = onnx.load(tmp_path / "backward_1.onnx", load_external_data=False).graph
    assert sizes["cell"].upper() in {node.op_type for node in graph.node}

    expected = {"배 " * n: torch_layers(tmp_path, "배 " * n) for n in (1, 2, 300)}
    embedder = Embedder.load(tmp_path, device)
    for batch in (list(expected)[2:], list(expected) * 11):
        for text, e in zip(batch, embedder.embed(batch, layer="all"), strict=True):
            np.testing.assert_allclose(e.vectors, expected[text], atol=1e-4)


def test_a_wrong_graph_is_never_written(tokenizer, tmp_path, monkeypatch):
    monkeypatch.setitem(recurrent_graph._GATE_ORDER, "lstm", (0, 1, 2, 3))
    with pytest.raises(TrainingError, match="differ from torch"):
        export_checkpoint(random_state(tokenizer), tmp_path / "out", None)
    assert not (tmp_path / "out").exists()


def test_nan_weights_are_never_written(tokenizer, tmp_path):
    state = random_state(tokenizer)
    with torch.no_grad():
        state.heads.bias[3] = torch.nan
    with pytest.raises(TrainingError, match=r"heads\.bias"):
        export_checkpoint(state, tmp_path, None)


def test_export_repeats_the_runs_model_under_a_name_with_notes(tiny, embedder, tmp_path):
    (notes := tmp_path / "notes.md").write_text("## Licence")
    koelmo("export", tiny, "--out", tmp_path / "out", "--name", "mine", "--notes", notes)
    assert Embedder.load(tmp_path / "out").model_id == embedder.model_id.replace("tiny", "mine")
    assert (tmp_path / "out/README.md").read_text("utf-8").endswith("## Licence\n")
