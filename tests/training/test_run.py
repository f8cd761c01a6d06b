import logging

import numpy as np
import pytest

from koelmo.model import Embedder
from tests.running import koelmo
from tests.samples import sentences, write_lines
from tests.training.helpers import progress


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b" \n\n", "no text"),
        ("가나다\n".encode() * 30 + b"\xff\n", "line 31"),
    ],
)
def test_a_bad_corpus_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(SystemExit, match=message) as failure:
        koelmo("train", tmp_path / "bad.txt", "--out", tmp_path / "out", "--preset", "tiny")
    assert "bad.txt" in str(failure.value)


def test_an_empty_file_and_a_corpus_below_one_batch_are_warnings(tmp_path, caplog):
    write_lines(tmp_path / "empty.txt", [])
    write_lines(tmp_path / "english.txt", ["the bank of the river", "money in the bank"])
    with caplog.at_level(logging.WARNING):
        koelmo("train", tmp_path, "--out", tmp_path / "out", "--preset", "tiny", "--minutes", 0.002)
    assert "empty.txt holds no text" in caplog.text
    assert "fewer tokens than one batch" in caplog.text
    assert np.isfinite(Embedder.load(tmp_path / "out").embed_pooled(["a bank"])).all()


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_run_stopped_by_a_bad_file_goes_on_once_it_is_mended(tiny, tmp_path, flags):
    text = write_lines(tmp_path / "a.txt", sentences(500))
    text.write_bytes(text.read_bytes() + b"\xff\xff\n")
    command = ["train", text, "--from", tiny, "--encoding", "utf-8", "--out", tmp_path / "out"]
    with pytest.raises(SystemExit, match="line 501"):
        koelmo(*command)
    write_lines(text, sentences(50))
    koelmo(*command, *flags)
    assert progress(tmp_path / "out").steps
