import json
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.downstream import SenseLabeller, Tagger, TaskError, TextClassifier, group_senses
from koelmo.downstream.spans import Span, read_examples
from koelmo.downstream.tables import read_labelled
from koelmo.downstream.tag_scheme import TagScheme
from tests.samples import MONEY, conllu, labelled, write_lines

TEXTS, LABELS = labelled(40)
NEW_TEXTS, NEW_LABELS = labelled(20, seed=1)


@pytest.mark.parametrize("options", [{}, {"ngrams": False}, {"fine_tune": True}])
def test_a_classifier_is_saved_whole(tiny, embedder, tmp_path, options):
    folder = shutil.copytree(tiny, tmp_path / "model")
    fitted = TextClassifier(folder, **options).fit(TEXTS, LABELS)
    fitted.save(tmp_path / "task")
    shutil.rmtree(folder)
    loaded = TextClassifier.load(tmp_path / "task")
    assert loaded.predict(NEW_TEXTS) == NEW_LABELS
    np.testing.assert_allclose(
        loaded.predict_proba(NEW_TEXTS), fitted.predict_proba(NEW_TEXTS), atol=1e-5
    )
    assert (loaded.model_id != embedder.model_id) == ("fine_tune" in options)
    assert {p.suffix for p in (tmp_path / "task").rglob("*.*")} == {
        ".json",
        ".safetensors",
        ".onnx",
    }


def test_cross_validation_is_not_fooled_by_repeated_texts(tiny):
    assert TextClassifier(tiny).cross_validate(TEXTS, LABELS)["koelmo"].accuracy == 1
    noise = random.Random(0).choices("ab", k=40)
    scores = TextClassifier(tiny, ngrams=True).cross_validate(TEXTS * 5, noise * 5)
    assert max(scores["koelmo"].accuracy, scores["tfidf"].accuracy) < 0.8


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "a"], "only one class"),
        (["a", " "], r"labels\[1\] is empty"),
        ([1, np.nan], "empty"),
        ([1], "2 texts"),
    ],
)
def test_bad_labels_are_named(tiny, labels, message):
    with pytest.raises(TaskError, match=message):
        TextClassifier(tiny).fit(["가", "나"], labels)


def test_labels_typed_another_way_are_one_label(tmp_path, caplog):
    typed = ["Yes", "yes ", "yes", "1", "1.0", "1.5", "1.50"]
    table = write_lines(tmp_path / "a.csv", ["text,label", *(f"가,{label}" for label in typed)])
    assert read_labelled(table)[1] == ["yes"] * 3 + ["1", "1", "1.5", "1.50"]
    assert "'Yes' is read as 'yes'" in caplog.text


def test_a_saved_task_is_guarded(tiny, tmp_path):
    classifier = TextClassifier(tiny).fit(TEXTS, LABELS)
    classifier.save(tmp_path)
    with pytest.raises(TaskError, match="overwrite"):
        classifier.save(tmp_path)
    with pytest.raises(TaskError, match="'classifier', not 'tagger'"):
        Tagger.load(tmp_path)
    about = json.loads((tmp_path / "task.json").read_bytes())
    (tmp_path / "task.json").write_text(json.dumps(about | {"format_version": 2}))
    with pytest.raises(TaskError, match="Upgrade"):
        TextClassifier.load(tmp_path)


def money_spans(text):
    return sorted((text.index(w), text.index(w) + 2, "MONEY") for w in MONEY if w in text)


def test_a_tagger_finds_spans_with_offsets(tiny, tmp_path, caplog):
    Tagger(tiny).fit(TEXTS, map(money_spans, TEXTS)).save(tmp_path)
    tagger, text = Tagger.load(tmp_path), "  " + NEW_TEXTS[0]
    found, none = tagger.predict([text, ""])
    assert (found, none) == ([(a, b, tag, text[a:b]) for a, b, tag in money_spans(text)], [])
    assert tagger.score([text], [[*money_spans(text), (2, 3, "WHO")]])["recall"] == 2 / 3
    assert "unseen in fitting count as errors: WHO" in caplog.text


def test_a_tagger_learns_parts_of_speech(tiny, tmp_path):
    train, dev = (write_lines(tmp_path / f"{n}.conllu", conllu(30, n)) for n in (0, 1))
    assert Tagger(tiny).fit(train).score(dev)["accuracy"] > 0.98


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.sampled_from("AB")), max_size=5))
def test_spans_survive_the_tag_scheme(pieces):
    spans, end = [], 0
    for gap, length, label in pieces:
        spans.append(Span(end + gap, end := end + gap + length, label, "x" * length))
    scheme, offsets = TagScheme("AB", every_word=False), np.arange(end + 1)[:, None] + [0, 1]
    chances = np.eye(scheme.count)[scheme.tags(offsets, spans)]
    assert scheme.spans("x" * (end + 1), offsets, chances) == spans


def test_senses_from_a_few_examples(tiny, tmp_path):
    SenseLabeller("은행", tiny).fit({"money": TEXTS[0:6:2], "nut": TEXTS[1:6:2]}).save(tmp_path)
    *found, none = SenseLabeller.load(tmp_path).predict([*NEW_TEXTS, "배를 탔다"])
    assert np.mean([sense.label for [sense] in found] == np.array(NEW_LABELS)) >= 0.8
    assert none == []
    assert all(
        t[s.start : s.end] == "은행" and s.margin > 0
        for t, [s] in zip(NEW_TEXTS, found, strict=True)
    )


def test_an_example_without_its_word_is_named(tiny):
    with pytest.raises(TaskError, match="'은행' is not in this example of 'nut'"):
        SenseLabeller("은행", tiny).fit({"money": TEXTS[:1], "nut": ["배를 탔다"]})


def test_senses_are_grouped_with_no_examples():
    groups = group_senses("은행", TEXTS)
    senses = [sorted({LABELS[found.row] for found in group}) for group in groups]
    assert sorted(senses) == [["money"], ["nut"]]


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (["민수", "는", "부산", "에", "산다", "."], "민수는 부산에 산다."),
        ([*"비 와", "❤️"], "비 와❤️"),
    ],
)
def test_a_bio_file_is_read_as_its_text_was_written(tmp_path, tokens, text):
    [example], _ = read_examples(write_lines(tmp_path / "a.bio", [f"{t}\tO" for t in tokens]))
    assert example.text == text
