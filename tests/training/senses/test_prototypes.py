import shutil

import numpy as np
import pytest
import torch

from koelmo.formats.sense_uses import SenseUse
from koelmo.model import Embedder
from koelmo.model.arrays import unit_length
from koelmo.model.folder import ModelFolder
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.export.exporter import export_checkpoint
from koelmo.training.senses.prototypes import with_prototypes
from tests.networks import random_state
from tests.running import koelmo
from tests.samples import labelled, write_sense_uses


def with_senses(source, corpus, out, uses):
    """The run in `source` is finished, so resuming its copy does the last step alone."""
    shutil.copytree(source, out)
    koelmo("train", corpus, "--out", out, "--resume", "--senses", uses)
    return out


def distances(folder, word, texts):
    """The mean cosine distance between uses of one sense, and of two. Senses alternate."""
    embeddings = Embedder.load(folder).embed(texts)
    vectors = unit_length(np.array([e.vectors[e.tokens.index(word)] for e in embeddings]))
    return (1 - vectors[::2] @ vectors[::2].T).mean(), (1 - vectors[::2] @ vectors[1::2].T).mean()


@pytest.fixture(scope="module")
def uses(tmp_path_factory):
    return write_sense_uses(tmp_path_factory.mktemp("senses") / "uses.tsv", "은행", *labelled(400))


@pytest.fixture(scope="module")
def fitted(tiny, corpus, uses):
    return with_senses(tiny, corpus, uses.with_name("tiny"), uses)


def test_new_uses_of_one_sense_come_closer_and_the_senses_stay_apart(tiny, fitted):
    texts, _ = labelled(40, seed=5)
    assert ModelFolder(fitted).manifest.network.prototypes == 2
    before, after = (distances(folder, "은행", texts) for folder in (tiny, fitted))
    assert after[0] < before[0]
    assert after[1] > before[1] / 2  # prototypes that ignored the labels would leave about a sixth


def test_the_checkpoint_holds_them_and_a_second_run_changes_nothing(fitted, corpus, uses, tmp_path):
    koelmo("export", fitted, "--out", exported := tmp_path / "exported", "--name", "tiny")
    again = with_senses(fitted, corpus, tmp_path / "tiny", uses)
    assert len({ModelFolder(folder).manifest.id for folder in (fitted, exported, again)}) == 1


def test_another_words_senses_join_those_that_the_model_has(fitted, corpus, tmp_path):
    texts, senses = zip(
        *(r for r in zip(*labelled(200), strict=True) if "어제" in r[0]), strict=True
    )
    more = write_sense_uses(tmp_path / "more.tsv", "어제", texts, senses)
    joined = with_senses(fitted, corpus, tmp_path / "joined", more)
    assert ModelFolder(joined).manifest.network.prototypes == 4
    unseen, _ = labelled(40, seed=5)
    assert distances(joined, "은행", unseen) == pytest.approx(
        distances(fitted, "은행", unseen), 1e-3
    )


def prototypes_of(state, word):
    ids = torch.tensor(
        [[state.tokenizer.piece_id(s)] for s in state.tokenizer.split(word).spellings]
    )
    senses, term = state.network.joint.senses, state.network.joint.prototype_ids(ids)[-1, 0]
    return senses.vectors[senses.starts[term] : senses.starts[term + 1]]


def test_the_forms_of_a_word_share_their_prototypes_also_across_several_tokens():
    pieces = ["쓰", "썼", "씌", "우", "글", "모자"]
    tokenizer = Tokenizer.from_scores([(piece, -1.0, -1.0) for piece in pieces], folds={})
    state = random_state(tokenizer)
    rows = [("write", "글 쓰"), ("write", "글 썼"), ("wear", "모자 씌우")] * 2
    uses = [SenseUse("쓰다", sense, text, text.index(" ") + 1, len(text)) for sense, text in rows]
    state = with_prototypes(state, uses, anew=True)
    first, *others = (sorted(prototypes_of(state, form).tolist()) for form in ("쓰", "썼", "씌우"))
    assert len(first) == 2
    np.testing.assert_allclose(others, [first, first], atol=1e-6)
    assert not len(prototypes_of(state, "우"))


def test_a_table_with_one_sense_is_refused(tiny, corpus, tmp_path):
    alone = write_sense_uses(tmp_path / "alone.tsv", "은행", labelled(6)[0], ["money"] * 6)
    with pytest.raises(SystemExit, match="no word has two senses"):
        with_senses(tiny, corpus, tmp_path / "out", alone)


def test_a_model_of_the_first_release_is_refused_before_training(tiny, corpus, uses, tmp_path):
    state = random_state(ModelFolder(tiny).tokenizer(), first_release=True)
    export_checkpoint(state, old := tmp_path / "old", None)
    with pytest.raises(SystemExit, match="first release's models have no sense prototypes"):
        koelmo("train", corpus, "--from", old, "--out", tmp_path / "out", "--senses", uses)
