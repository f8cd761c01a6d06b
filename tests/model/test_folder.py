import json
import os
import shutil

import numpy as np
import pytest
import safetensors.numpy

from koelmo.model import Embedder, ModelError
from koelmo.model.folder import WEIGHTS, ModelCopy, ModelFolder
from koelmo.model.network.bilm import BiLM
from koelmo.training.export.exporter import export_checkpoint
from tests.networks import random_state
from tests.samples import sentences


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copy", ignore=shutil.ignore_patterns("run"))


@pytest.mark.parametrize("name", [WEIGHTS, "tokenizer.json", "forward_1.onnx", "config.json"])
def test_a_cut_off_or_missing_file_is_named(copy, name):
    os.truncate(copy / name, 100)
    with pytest.raises(ModelError, match=name):
        Embedder.load(copy)
    (copy / name).unlink()
    with pytest.raises(ModelError, match=name):
        Embedder.load(copy)


@pytest.mark.parametrize("name", ["forward_stack.layers.1.carry", "encoder.symbols.weight"])
def test_a_nan_weight_is_an_error_at_load(tiny, name):
    folder = ModelFolder(tiny)
    weights = safetensors.numpy.load(folder.read(WEIGHTS))
    weights[name].flat[-1] = np.nan
    with pytest.raises(ModelError, match="NaN"):
        Embedder(ModelCopy(folder, safetensors.numpy.save(weights)), "cpu", 1)


def test_weights_of_another_layout_are_refused(tiny):
    folder = ModelFolder(tiny)
    weights = safetensors.numpy.load(folder.read(WEIGHTS))
    weights["joint.senses.pull"] = weights["joint.senses.pull"].astype(np.float32)
    with pytest.raises(ModelError, match="layout"):
        ModelCopy(folder, safetensors.numpy.save(weights))


def test_a_newer_format_asks_for_an_upgrade(copy):
    config = json.loads((copy / "config.json").read_bytes())
    (copy / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(ModelError, match="Upgrade koelmo"):
        Embedder.load(copy)


def changed_networks(network):
    """The network with each setting changed in turn."""
    yield "layer_norm_epsilon", {"layer_norm_epsilon": 0.1}
    yield "int8_weight_limit", {"int8_weight_limit": 7}
    yield "int8_input_bound", {"int8_input_bound": 1.0}
    for name, value in network.joint:
        yield name, {"joint": network.joint.model_copy(update={name: value / 3})}


@pytest.mark.parametrize("first_release", [False, True])
def test_every_setting_shapes_the_vectors_and_the_id_in_onnxruntime_and_torch_alike(
    tiny, tmp_path, first_release
):
    tokenizer, texts = ModelFolder(tiny).tokenizer(), [" ".join(sentences(3))]

    def exported(name, changes):
        state = random_state(tokenizer, first_release=first_release)
        weights, state.network = (
            state.network.state_dict(),
            BiLM(state.network.config.model_copy(update=changes)),
        )
        state.network.load_state_dict(weights)
        export_checkpoint(state, tmp_path / name, "same-name")  # checks torch against onnxruntime
        embedder = Embedder.load(tmp_path / name, precision="int8")
        return embedder.model_id, embedder.embed(texts)[0].vectors

    usual_id, usual_vectors = exported("usual", {})
    for name, changes in changed_networks(
        random_state(tokenizer, first_release=first_release).network.config
    ):
        model_id, vectors = exported(name, changes)
        assert model_id != usual_id, name
        assert np.abs(vectors - usual_vectors).max() > 1e-4, name


def test_another_default_layer_is_another_id(tiny):
    manifest = ModelFolder(tiny).manifest
    assert manifest.model_copy(update={"default_layer": 1}).id != manifest.id


def test_an_edited_setting_is_refused(copy):
    config = json.loads((copy / "config.json").read_bytes())
    config["network"]["joint"]["topic_weight"] = 0.0
    (copy / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="was edited"):
        Embedder.load(copy)
