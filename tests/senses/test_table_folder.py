import json
import os
import shutil

import pytest

from koelmo.downstream import SenseTagger, TaskError
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.sharing import embedder_for
from koelmo.senses.dictionary.files import BUNDLED
from koelmo.senses.sense_tagger import reader_of


def test_the_bundled_table_is_small_credited_and_for_the_bundled_model():
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 32_000_000
    assert "CC BY-SA" in (BUNDLED / "README.md").read_text("utf-8")
    assert json.loads((BUNDLED / "table.json").read_bytes())["model_id"] == Embedder.load().model_id


def test_the_tagger_shares_the_running_network_and_leaves_its_vectors_alone():
    served, text = embedder_for(ModelFolder(), "cpu", 1), ["그는 은행에서 돈을 찾았다"]
    before = served.embed_pooled(text)
    read = reader_of(SenseTagger.load(device="cpu", threads=1)).embedder
    assert read._network._joint is served._network._joint  # a second copy takes 200 MB
    assert (served.embed_pooled(text) == before).all()


def with_about(**changes):
    def change(folder):
        about = json.loads((folder / "table.json").read_bytes())
        (folder / "table.json").write_text(json.dumps(about | changes))

    return change


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: os.truncate(folder / "table.safetensors.zst", 999), "is damaged"),
        (lambda folder: (folder / "dictionary.json.zst").unlink(), "has lost a file"),
        (with_about(format_version=99, sha256=None), "Upgrade koelmo"),
        (with_about(model_id="other-0123"), "built for the model other-0123"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(tmp_path, spoil, message):
    spoil(folder := shutil.copytree(BUNDLED, tmp_path / "table"))
    with pytest.raises(TaskError, match=message):
        SenseTagger.load(folder)
