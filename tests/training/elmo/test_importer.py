import json
import os

import h5py
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.network.weights import load_network
from tests import elmo_files
from tests.networks import torch_layers
from tests.running import koelmo, shared_data

TEXTS = ["The bank , 은행에서 .", "a", "가나다라마바사아자차카타파하 is cut", "word " * 1100]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"use_skip_connections": False, "activation": "tanh", "highways": 0},
        {"cell_clip": None, "proj_clip": None, "n_layers": 3, "characters": 7},
    ],
)
def test_an_import_agrees_with_the_arithmetic_in_numpy(tmp_path, device, changes):
    settings = elmo_files.options(**changes)
    options, weights = elmo_files.write(tmp_path, settings)
    koelmo("import-elmo", options, weights, "--out", out := tmp_path / "model")
    for text, e in zip(TEXTS, Embedder.load(out, device).embed(TEXTS, layer="all"), strict=True):
        expected = elmo_files.expected_layers(settings, weights, text.split())
        assert e.tokens == text.split()
        assert_allclose(e.vectors, expected, atol=1e-4, rtol=0)
        assert_allclose(torch_layers(out, text), expected, atol=1e-5, rtol=0)


@torch.no_grad()
def test_an_import_matches_allennlps_reference(tmp_path, device):
    given = shared_data("elmo-reference")
    koelmo("import-elmo", given / "options.json", given / "lm_weights.hdf5", "--out", tmp_path)
    folder, embedder = ModelFolder(tmp_path), Embedder.load(tmp_path, device)
    network, words = load_network(folder), folder.tokenizer()
    for number, stream in enumerate(json.loads((given / "sentences.json").read_bytes())):
        with h5py.File(given / f"lm_embeddings_{number}.hdf5") as file:
            expected = [file[str(n)][()] for n in range(len(stream))]
        [first] = embedder.embed(stream[:1], layer="top")
        assert_allclose(first.vectors, np.hstack(expected[0]), atol=1e-4, rtol=0)

        for way, stack in enumerate([network.forward_stack, network.backward_stack]):
            states = [(torch.zeros(1, 64), torch.zeros(1, 16))] * 2
            for sentence, wanted in zip(stream, expected, strict=True):
                symbols = words.spell(["<S>", *sentence.split(), "</S>"])
                x = network.encoder(torch.from_numpy(symbols))[:, None]
                layers, states = stack(x.flip(0) if way else x, states)
                top = layers[-1].flip(0) if way else layers[-1]
                assert_allclose(top[1:-1, 0], wanted[way], atol=1e-5, rtol=0)


def without_a_dataset(options, weights):
    with h5py.File(weights, "r+") as file:
        del file["CNN_high_1/b_carry"]


def with_options(**changes):
    return lambda options, _: options.write_text(json.dumps(elmo_files.options(**changes)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (without_a_dataset, "CNN_high_1/b_carry is missing"),
        (with_options(dim=32), r"W_0 has shape \(16, 96\)"),
        (with_options(n_layers=1), "no place for the dataset RNN_0"),
        (with_options(activation="gelu"), "char_cnn.activation is not supported"),
        (lambda _, weights: os.truncate(weights, 9000), "weights.hdf5 is cut off"),
        (lambda options, _: os.truncate(options, 50), "options.json is not JSON"),
    ],
)
def test_a_fault_is_named_and_leaves_no_folder(tmp_path, spoil, message):
    spoil(*(files := elmo_files.write(tmp_path)))
    with pytest.raises(SystemExit, match=message):
        koelmo("import-elmo", *files, "--out", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_an_imported_model_cannot_be_trained(imported, corpus, tmp_path):
    with pytest.raises(SystemExit, match="no language-model heads"):
        koelmo("train", corpus, "--from", imported, "--out", tmp_path)
