import shutil

import pytest
import typer

from koelmo.model import Embedder
from tests.running import disk_with_room_for, koelmo


def test_nothing_is_overwritten_unasked(tiny, corpus, tmp_path):
    before = (tiny / "config.json").read_bytes()
    with pytest.raises(SystemExit, match="--overwrite"):
        koelmo("train", corpus, "--out", tiny)
    with pytest.raises(SystemExit, match="--overwrite"):
        koelmo("export", tiny, "--out", tiny)
    assert (tiny / "config.json").read_bytes() == before
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(SystemExit, match="holds other files"):
        koelmo("train", corpus, "--out", tmp_path, "--overwrite")


def test_a_full_disk_spares_the_model_that_was_to_be_replaced(tiny, imported, tmp_path):
    shutil.copytree(imported, out := tmp_path / "out")
    with disk_with_room_for(3), pytest.raises(SystemExit, match="No space left"):
        koelmo("export", tiny, "--out", out, "--overwrite")
    assert Embedder.load(out).model_id == Embedder.load(imported).model_id


def test_a_url_is_refused_before_any_work(tiny, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in (
        ["train", corpus, "--out", "s3://bucket/model"],
        ["train", corpus, "--out", "model", "--from", "gs://bucket/model"],
        ["export", tiny, "--out", "s3://bucket/model"],
        ["import-elmo", corpus, corpus, "--out", "s3://bucket/model"],
    ):
        with pytest.raises((SystemExit, typer.BadParameter), match="URL"):
            koelmo(*command)
    assert not list(tmp_path.iterdir())
