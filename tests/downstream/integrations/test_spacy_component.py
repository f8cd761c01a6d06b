import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import spacy
from hypothesis import given
from numpy.testing import assert_allclose
from spacy.tokens import Doc, DocBin

from koelmo.downstream import spacy_pipeline
from koelmo.model import Embedder
from koelmo.model.folder import BUNDLED
from tests.downstream.integrations.texts import KOREAN_AND_NOISE

TEXTS = ["은행에서 대출을 받았다", "은행에 돈을 맡겼다", "은행 열매에서 냄새가 난다"]
HOOKS_ARE_NOT_SAVED = pytest.mark.filterwarnings(r"ignore:\[W109\]")


@pytest.fixture(scope="module")
def nlp(device):
    return spacy_pipeline(device=device)


def assert_senses_are_told_apart(docs):
    loan, deposit, ginkgo = (doc[0] for doc in docs)
    assert loan.similarity(ginkgo) < loan.similarity(deposit) < 0.999


def test_tokens_spans_and_docs_get_the_models_vectors(nlp, device):
    doc, [embedding] = nlp(TEXTS[0]), Embedder.load(device=device).embed(TEXTS[:1])
    expected = np.array([embedding.span(t.idx, t.idx + len(t)) for t in doc])
    assert_allclose([token.vector for token in doc], expected, atol=1e-4)
    assert_allclose(doc[1:3].vector, expected[1:3].mean(axis=0), atol=1e-4)
    assert_allclose(doc[1:3].as_doc().vector, doc[1:3].vector, atol=1e-6)
    assert_allclose(doc.vector, expected.mean(axis=0), atol=1e-4)
    assert doc[1:3].vector_norm == pytest.approx(np.linalg.norm(doc[1:3].vector))
    assert [doc.similarity(doc[:]), doc[:1].similarity(doc[0])] == pytest.approx([1, 1])


def test_similarity_follows_the_sense_in_batches_too(nlp):
    docs = list(nlp.pipe(TEXTS, batch_size=2))
    assert_senses_are_told_apart(docs)
    assert_allclose(docs[1].tensor, nlp(TEXTS[1]).tensor, atol=1e-4)


def test_blank_docs_and_white_space_have_no_vector(nlp):
    empty, doc = nlp.pipe(["", "배\n\n사과"])
    assert [token.has_vector for token in doc] == [True, False, True]
    assert not empty.has_vector
    assert empty.similarity(doc) == doc[1].similarity(doc[0]) == doc[:0].similarity(doc) == 0


def test_morphemes_that_share_characters_are_one_token(nlp):
    tokens = [(token.text, token.lemma_, token.tag_) for token in nlp("그는 의사다. 영화를 봤다")]
    assert tokens[3] == ("다", "이+다", "VCP+EF")
    assert tokens[7] == ("봤", "보+었", "VV+EP")


@given(KOREAN_AND_NOISE)
def test_a_doc_spells_any_text_exactly(nlp, text):
    doc = nlp(text)
    assert doc.text == text
    assert len(doc.tensor) == len(doc)


def test_it_works_with_another_tokenizer_and_overrides_static_vectors():
    nlp = spacy.blank("xx")
    nlp.vocab.set_vector("은행", np.ones(3, np.float32))
    nlp.add_pipe("koelmo", config={"layer": 0, "merge": "forward", "device": "cpu"})
    [expected] = Embedder.load().embed(TEXTS[2:], layer=0, merge="forward", unit="word")
    assert_allclose([token.vector for token in nlp(TEXTS[2])], expected.vectors, atol=1e-4)


@HOOKS_ARE_NOT_SAVED
def test_serialised_docs_keep_their_vectors(nlp):
    docs, restore = list(nlp.pipe(TEXTS)), nlp.get_pipe("koelmo").restore
    assert_senses_are_told_apart(pickle.loads(pickle.dumps(docs)))

    from_bytes = [Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in docs]
    assert_allclose(from_bytes[0][1:3].vector, docs[0][1:3].vector, atol=1e-6)
    assert_senses_are_told_apart(map(restore, from_bytes))

    from_bin = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(nlp.vocab)
    assert_senses_are_told_apart(map(restore, from_bin))


def test_a_saved_pipeline_outlives_its_model_folder(tmp_path):
    nlp = spacy_pipeline(model=shutil.copytree(BUNDLED, tmp_path / "model"), layer=1, device="cpu")
    expected = nlp(TEXTS[0]).tensor
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "model")
    for loaded in (
        spacy.load(tmp_path / "pipeline"),
        type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ):
        assert_allclose(loaded(TEXTS[0]).tensor, expected, atol=1e-4)
        assert loaded.get_pipe("koelmo").model_id == Embedder.load().model_id


@pytest.mark.parametrize("settings", [{"layer": "all"}, {"merge": "product"}])
def test_a_wrong_setting_is_refused_at_once(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        spacy_pipeline(**settings)


@pytest.mark.slow
def test_a_new_process_finds_the_pipeline_by_entry_point_and_can_fork(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    code = f"""
import sys, numpy, spacy
spacy.blank("en")
assert "onnxruntime" not in sys.modules, "other pipelines must not pay for koelmo"
nlp = spacy.load(sys.argv[1])
texts = {TEXTS} * 40
for here, forked in zip(list(nlp.pipe(texts)), nlp.pipe(texts, n_process=2, batch_size=60)):
    assert numpy.allclose(here[0].vector, forked[0].vector, atol=1e-4)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True, timeout=240)


def test_tokens_have_universal_parts_of_speech(nlp):
    found = [token.pos_ for token in nlp("그는  서울에서 예쁜 꽃 3개를 샀다!")]
    expected = "PRON ADP SPACE PROPN ADP ADJ NOUN NUM NOUN ADP VERB PART PUNCT"
    assert found == expected.split()


@HOOKS_ARE_NOT_SAVED
@pytest.mark.filterwarnings(r"ignore:\[W00[78]\]")
def test_docs_that_lost_their_hooks_give_the_right_similarity_or_none(nlp):
    docs = list(nlp.pipe(TEXTS[::2]))
    right = pytest.approx(docs[0][0].similarity(docs[1][0]), abs=1e-5)
    joined = Doc.from_docs(docs)
    loaded = [Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in docs]
    for first, second in (loaded, (joined, joined[len(docs[0]) :])):
        assert first[0].similarity(second[0]) == first[:1].similarity(second[:1]) == right
    assert loaded[0].similarity(loaded[0]) == pytest.approx(1)
    first, second = DocBin(docs=docs).get_docs(nlp.vocab)
    assert (first[0].has_vector, first[0].similarity(second[0])) == (False, 0)


def test_static_vectors_can_be_added_later():
    nlp = spacy.blank("xx")
    nlp.add_pipe("koelmo")
    nlp.vocab.set_vector("은행", np.ones(3, np.float32))
    assert nlp.vocab["은행"].vector.tolist() == [1, 1, 1]
