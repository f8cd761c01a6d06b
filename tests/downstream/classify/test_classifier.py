import json
import random
import shutil

import numpy as np
import pytest
from pydantic import TypeAdapter

from koelmo.downstream import TaskError, TextClassifier
from tests.samples import labelled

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


def test_cross_validation_is_not_fooled_by_near_duplicates(tiny):
    texts = [text + ending for ending in ("", "!!", " ㅋㅋ", " 네") for text in TEXTS]
    scores = TextClassifier(tiny).cross_validate(texts, random.Random(0).choices("ab", k=40) * 4)
    assert max(scores["koelmo"].accuracy, scores["tfidf"].accuracy) < 0.8


def test_a_class_that_a_fold_lacks_counts_as_an_error(tiny):
    scores = TextClassifier(tiny).cross_validate([*TEXTS, "하나뿐"], [*LABELS, "a"])
    assert scores["koelmo"].accuracy == scores["tfidf"].accuracy == 40 / 41


def topics(text):
    return [name for name, word in [("evening", "저녁"), ("money", "상담")] if word in text]


@pytest.mark.parametrize("options", [{}, {"fine_tune": True}])
def test_several_labels_per_text(tiny, tmp_path, options):
    texts, _ = labelled(80)
    fitted = TextClassifier(tiny, **options).fit(texts, map(topics, texts))
    fitted.save(tmp_path)
    loaded = TextClassifier.load(tmp_path)
    assert {len(labels) for labels in loaded.predict(texts)} == {0, 1, 2}
    assert loaded.predict(NEW_TEXTS) == fitted.predict(NEW_TEXTS)
    assert loaded.score(NEW_TEXTS, map(topics, NEW_TEXTS)) >= 0.8
    assert len(set(loaded.thresholds_)) == 2
    assert json.loads((tmp_path / "task.json").read_bytes())["format_version"] == 2

    blank, result = TypeAdapter(list[loaded.result_type]).validate_python(
        loaded.results([" ", NEW_TEXTS[0]])
    )
    assert blank == {"labels": [], "probabilities": None}
    assert loaded.labels_in(result) == set(topics(NEW_TEXTS[0])) != set()
    assert loaded.results(NEW_TEXTS[:1], min_confidence=1)[0]["labels"] == []


def test_two_reviews_of_each_tone_teach_tone_in_other_words():
    good, bad = ["정말 재미있다", "감동적인 명작"], ["지루하고 최악", "돈이 아깝다"]
    fitted = TextClassifier().fit(good + bad, ["good"] * 2 + ["bad"] * 2)
    unseen = ["최고였어요 강력 추천", "아름답고 따뜻하네요", "쓰레기 같네요", "시간 낭비 졸작"]
    assert fitted.predict(unseen) == ["good"] * 2 + ["bad"] * 2
    assert fitted.predict_proba(unseen).max(1).min() > 0.9  # the regression alone is unsure


def test_texts_that_are_all_alike_give_each_label_its_share(tiny):
    fitted = TextClassifier(tiny).fit(["같은 글"] * 40, ["a"] * 30 + ["b"] * 10)
    probabilities = fitted.predict_proba(["같은 글", TEXTS[0]])
    np.testing.assert_allclose(probabilities, [[0.75, 0.25]] * 2, atol=0.05)
