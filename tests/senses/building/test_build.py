import shutil

import pytest

from koelmo import SenseTagger
from koelmo.formats.labelled_texts import read_texts
from koelmo.formats.rows import Reading
from koelmo.senses.building.labels import labelled_uses, written_examples
from koelmo.senses.dictionary.files import bundled_dictionary
from tests.running import ROOT, koelmo, shared_data
from tests.samples import labelled
from tests.senses.building.one_word import building_from


def test_a_table_built_for_another_model_carries_that_model(tiny, embedder, tmp_path):
    """The real command, on one word's examples."""
    model = shutil.copytree(tiny, tmp_path / "model")
    with building_from(*labelled(120)):
        koelmo(*(command := ["senses", "build", "--model", model, "--out", tmp_path / "table"]))
    with pytest.raises(SystemExit, match="--overwrite"):
        koelmo(*command)
    shutil.rmtree(model)

    tagger, (texts, labels) = SenseTagger.load(tmp_path / "table"), labelled(20, seed=1)
    assert tagger.model_id == embedder.model_id
    origins = [word.origin for words in tagger.tag(texts) for word in words if word.lemma == "은행"]
    assert origins == [{"money": "銀行", "nut": "銀杏"}[label] for label in labels]


@pytest.fixture(scope="module")
def examples():
    return [*labelled_uses(), *written_examples()]


def test_every_label_names_a_definition_of_its_word(examples):
    headwords = bundled_dictionary().headwords
    for example in examples:
        sizes = {entry.id: len(entry.glosses) for entry in headwords[example.headword]} | {None: 0}
        assert max(example.glosses, default=-1) < sizes[example.entry], example


@pytest.mark.parametrize("name", ["senses", "reading", "homonyms", None])
def test_no_example_is_from_an_evaluation_set(examples, name):
    path = (
        shared_data(f"eval/{name}/dev.jsonl") if name else ROOT / "tests/evaluation/reading.jsonl"
    )
    held_out = {text.replace(" ", "") for text in read_texts(path, "text", Reading())}
    assert len(examples) > 100_000
    assert not held_out & {example.text.replace(" ", "") for example in examples}
