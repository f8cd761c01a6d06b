import random
import shutil

import numpy as np
import pytest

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
