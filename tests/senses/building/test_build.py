import shutil

import numpy as np
import pytest

from koelmo.downstream import SenseTagger
from koelmo.formats.labelled_texts import read_texts
from koelmo.formats.rows import Reading
from koelmo.senses.building import build, ranker
from koelmo.senses.building.labels import labelled_uses
from koelmo.senses.building.word_classifiers import fit_word_classifiers
from koelmo.senses.dictionary.entries import Dictionary, bundled_dictionary
from koelmo.senses.table.examples import EncodedExamples, Example
from koelmo.senses.table.layout import Layout
from koelmo.senses.table.scoring import Candidates, classifier_scores
from koelmo.senses.words.uses import Use
from tests.running import koelmo, shared_data
from tests.samples import labelled

BANK = ("은행", "noun")


def test_a_table_built_for_another_model_carries_that_model(tiny, embedder, tmp_path, monkeypatch):
    """The real command, on one word's examples."""
    uses = [
        Example(text, BANK, int(label == "nut"), start=text.index("은행"))
        for text, label in zip(*labelled(120), strict=True)
    ]
    examples = build.dictionary_examples
    monkeypatch.setattr(build, "labelled_uses", lambda _: uses)
    monkeypatch.setattr(build, "dictionary_examples", lambda found, _: examples(found, [BANK]))
    monkeypatch.setattr(ranker, "_STEPS", 100)
    model = shutil.copytree(tiny, tmp_path / "model")
    koelmo(*(command := ["senses", "build", "--model", model, "--out", tmp_path / "table"]))
    with pytest.raises(SystemExit, match="--overwrite"):
        koelmo(*command)
    shutil.rmtree(model)

    tagger, (texts, labels) = SenseTagger.load(tmp_path / "table"), labelled(20, seed=1)
    assert tagger.model_id == embedder.model_id
    origins = [word.origin for words in tagger.tag(texts) for word in words if word.lemma == "은행"]
    assert origins == [{"money": "銀行", "nut": "銀杏"}[label] for label in labels]


def test_a_left_out_score_is_that_of_a_classifier_fitted_without_the_example(monkeypatch):
    monkeypatch.setattr("koelmo.senses.building.word_classifiers._SMALLEST_WEIGHT", 0)
    rng, layout = np.random.default_rng(0), Layout(Dictionary(bundled_dictionary().look_up("은행")))
    vectors = rng.normal(size=(9, 4)).astype(np.float32)
    examples = [Example("", BANK, n % 3, start=0) for n in range(9)]
    around = [{int(key): 0.5 for key in rng.integers(6, size=3)} for _ in examples]

    def fitted(first):
        data = EncodedExamples(examples[first:], [], None, None, around[first:])
        return fit_word_classifiers(data, vectors[first:], layout)

    candidates = Candidates([Use(0, 2, BANK, "NNG", 0, 0)], layout)
    expected = classifier_scores(candidates, vectors[:1], around[:1], fitted(1)[0])
    np.testing.assert_allclose(fitted(0)[1][0], expected, atol=1e-5)


def test_no_labelled_text_is_from_the_evaluation_set():
    held_out = read_texts(shared_data("eval/senses/dev.jsonl"), "text", Reading())
    labelled_texts = {"".join(use.text.split()) for use in labelled_uses(bundled_dictionary())}
    assert len(labelled_texts) > 10_000
    assert not labelled_texts & {"".join(text.split()) for text in held_out}
