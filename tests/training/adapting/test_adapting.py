"""`train --from` on text with words that the model lacks."""

import io
import random
import re
from contextlib import redirect_stdout

import numpy as np
import pytest
import safetensors.numpy

from koelmo.model import Embedder
from koelmo.model.arrays import unit_length
from koelmo.model.folder import WEIGHTS, ModelFolder
from tests.model.helpers import close
from tests.running import koelmo
from tests.samples import MONEY, NUTS, labelled, sentences, write_lines

NEW_MONEY, NEW_NUT = "스테이블코인", "마카다미아"


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    rng = random.Random(0)
    lines = [
        line.replace(rng.choice(MONEY), NEW_MONEY).replace(rng.choice(NUTS), NEW_NUT)
        for line in sentences(600, seed=1)
    ]
    return write_lines(tmp_path_factory.mktemp("field") / "field.txt", lines)


@pytest.fixture(scope="module")
def adapted(tiny, field):
    """The model's folder, and what the command printed."""
    rows = [f"{text}\t{label}" for text, label in zip(*labelled(40), strict=True)]
    table = write_lines(field.with_name("labels.tsv"), ["text\tlabel", *rows])
    out = field.with_name("adapted")
    with redirect_stdout(io.StringIO()) as printed:
        koelmo(
            "train", field, "--from", tiny, "--out", out, "--epochs", 4, "--classify", table, table
        )
    return out, printed.getvalue()


def word_table(folder):
    return safetensors.numpy.load(ModelFolder(folder).read(WEIGHTS))["encoder.table"]


def test_a_frequent_new_word_becomes_one_token(embedder, adapted):
    text = f"그는 {NEW_MONEY}을 샀다"
    before, after = (e.tokenize([text])[0] for e in (embedder, Embedder.load(adapted[0])))
    assert NEW_MONEY in {token.text for token in after} - {token.text for token in before}


def test_its_vector_lies_near_the_words_of_its_contexts_and_the_old_ones_stay(tiny, adapted):
    old, new = word_table(tiny), word_table(adapted[0])
    assert (new[: len(old)] == old).all()
    piece_id, vectors = ModelFolder(adapted[0]).tokenizer().piece_id, unit_length(np.float32(new))
    money, nuts = (vectors[list(map(piece_id, words))].mean(0) for words in (MONEY, NUTS))
    assert vectors[piece_id(NEW_MONEY)] @ (money - nuts) > 0
    assert vectors[piece_id(NEW_NUT)] @ (money - nuts) < 0


def test_it_ends_with_bits_per_character_and_the_chosen_scores(adapted):
    before, after = map(float, re.search(r"held out +(\S+) +(\S+)", adapted[1]).groups())
    assert after < before
    assert re.search(r"^Classification.* +[\d.]+ +[\d.]+$", adapted[1], re.MULTILINE)


def test_the_settings_that_shape_int8_stay(tiny, adapted):
    old, new = (ModelFolder(folder).manifest.network for folder in (tiny, adapted[0]))
    assert new.pieces > old.pieces
    assert new.model_copy(update={"pieces": old.pieces}) == old


def test_adding_words_changes_nothing_for_text_without_them(tiny, embedder, field, tmp_path):
    koelmo("train", field, "--from", tiny, "--out", tmp_path, "--learning-rate", 1e-12)
    grown = Embedder.load(tmp_path)
    assert grown.model_id != embedder.model_id
    close(grown.embed_pooled(sentences(10)), embedder.embed_pooled(sentences(10)))


def test_new_words_can_be_turned_off_and_need_a_model_to_join(tiny, field, tmp_path):
    command = ["train", field, "--out", tmp_path, "--epochs", 0.1, "--new-words", 0]
    with pytest.raises(SystemExit, match="--new-words needs --from"):
        koelmo(*command)
    koelmo(*command, "--from", tiny)
    assert word_table(tmp_path).shape == word_table(tiny).shape
