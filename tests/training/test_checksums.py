import shutil

import pytest
import torch

from tests.running import koelmo
from tests.training.helpers import CHECKPOINT, weights


@pytest.fixture
def run(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "out")


def flip(path, position=0.5):
    content = bytearray(path.read_bytes())
    content[int(position * len(content))] ^= 1
    path.write_bytes(content)


def zero_a_page(path):
    replace(path, path.read_bytes()[-8192:-4096], bytes(4096))


def replace(path, old, new):
    content = path.read_bytes()
    assert old in content
    assert old != new
    path.write_bytes(content.replace(old, new, 1))


@pytest.mark.parametrize(
    "damage",
    [
        zero_a_page,
        lambda path: flip(path, 0.5),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: replace(path, b'seed\\": 0', b'seed\\": 1'),
        lambda path: replace(path, b'format_version\\": 3', b'format_version\\": 1'),
        lambda path: replace(path, b'"sha256":', b'"sha257":'),
    ],
)
def test_a_damaged_checkpoint_is_neither_exported_nor_resumed(run, tmp_path, damage):
    damage(run / CHECKPOINT)
    with pytest.raises(SystemExit, match=r"checkpoint\.safetensors is damaged"):
        koelmo("export", run, "--out", tmp_path / "exported")
    assert not (tmp_path / "exported").exists()
    with pytest.raises(SystemExit, match=r"is damaged.*--overwrite"):
        koelmo("train", "--out", run, "--resume")


@pytest.mark.parametrize(
    "name", ["train/tokens.bin", "held_out/starts.bin", "index.json", "tags.safetensors"]
)
def test_a_damaged_corpus_is_named(run, name):
    flip(run / "run/corpus" / name, 0.999)
    with pytest.raises(SystemExit, match=rf"{name} is damaged.*Delete"):
        koelmo("train", "--out", run, "--resume")


def test_a_deleted_corpus_is_prepared_again_as_it_was(run, corpus, tmp_path):
    intact = shutil.copytree(run, tmp_path / "intact")
    shutil.rmtree(run / "run/corpus")
    for out in (run, intact):
        koelmo("train", corpus, "--out", out, "--resume", "--epochs", 4.1, "--threads", 1)
    assert torch.equal(weights(run), weights(intact))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("plan.json", b'"seed": 0', b'"seed": 1'), ("tokenizer.json", b"Unigram", b"\0" * 7)],
)
def test_damage_before_the_first_checkpoint_is_named(run, name, old, new):
    (run / CHECKPOINT).unlink()
    replace(run / "run" / name, old, new)
    with pytest.raises(SystemExit, match=f"{name} is damaged"):
        koelmo("train", "--out", run, "--resume")
