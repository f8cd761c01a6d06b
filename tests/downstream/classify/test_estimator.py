import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline

from koelmo.downstream import TaskError, TextClassifier
from tests.samples import labelled

TEXTS, LABELS = labelled(24)


def test_a_clone_has_the_parameters_and_is_not_fitted(tiny, tmp_path):
    fitted = TextClassifier(tiny, ngrams=False).fit(TEXTS, LABELS)
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == ["money", "nut"]
    copy = clone(fitted)
    assert copy.get_params() == dict(model=tiny, ngrams=False, fine_tune=False, device="auto")  # noqa: C408
    assert not hasattr(copy, "classes_")
    with pytest.raises(NotFittedError) as raised:
        copy.predict(TEXTS)
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), TaskError)
    with pytest.raises(ValueError, match="Invalid parameter 'C'"):
        copy.set_params(C=1)
    fitted.save(tmp_path)
    assert clone(TextClassifier.load(tmp_path)).fit(TEXTS, LABELS).predict(TEXTS) == LABELS


def test_a_pickle_or_a_deep_copy_keeps_the_parameters_and_the_fit(tiny, imported):
    fitted = TextClassifier(tiny, device="cpu").fit(TEXTS, LABELS)
    fitted.set_params(model=imported, ngrams=False).note = "the user's own"
    for copied in (pickle.loads(pickle.dumps(fitted)), deepcopy(fitted)):
        assert (copied.get_params(), copied.note) == (fitted.get_params(), fitted.note)
        assert (copied.predict_proba(TEXTS) == fitted.predict_proba(TEXTS)).all()
        assert copied.model_id == fitted.model_id != copied.fit(TEXTS, LABELS).model_id


def test_setting_the_model_takes_effect_at_the_next_fit(tiny, imported):
    classifier = TextClassifier(tiny).fit(TEXTS, LABELS)
    before = classifier.model_id
    assert classifier.set_params(model=imported).predict(TEXTS) == LABELS
    assert classifier.model_id == before
    assert classifier.fit(TEXTS, LABELS).model_id != before


@pytest.mark.parametrize(
    "labels", [LABELS, np.array([0, 1] * 12), pd.Series([True, False] * 12, range(24, 0, -1))]
)
def test_the_usual_scorers_work(tiny, labels):
    scoring = ["accuracy", "f1_macro", "roc_auc", "neg_log_loss"]
    scores = cross_validate(
        TextClassifier(tiny), TEXTS, labels, scoring=scoring, cv=2, error_score="raise"
    )
    assert all(min(scores[f"test_{name}"]) == 1 for name in scoring[:3])
    assert min(scores["test_neg_log_loss"]) > np.log(0.5)


def test_grid_search_over_a_pipeline_that_picks_a_column(tiny):
    table = pd.DataFrame({"id": range(24), "text": TEXTS})
    pipeline = make_pipeline(
        make_column_transformer(("passthrough", ["text"])), TextClassifier(tiny)
    )
    search = GridSearchCV(pipeline, {"textclassifier__ngrams": [False]}, cv=2, error_score="raise")
    assert search.fit(table, LABELS).best_score_ == 1
    assert search.best_estimator_[-1].ngrams is False
    assert search.predict(table) == LABELS


def test_calibration(tiny):
    calibrated = CalibratedClassifierCV(TextClassifier(tiny), cv=2).fit(TEXTS, LABELS)
    assert calibrated.predict(TEXTS).tolist() == LABELS


def test_a_matrix_of_labels_gives_a_matrix(tiny):
    matrix = np.array([[1, 0, 1], [0, 1, 1]] * 12)
    assert (cross_val_predict(TextClassifier(tiny), TEXTS, matrix, cv=2) == matrix).all()


def test_a_matrix_without_names_is_scored_in_the_order_of_the_labels(tiny):
    table = pd.DataFrame([[1, 0, 1], [0, 1, 1]] * 12, columns=["money", "nut", "bank"])
    fitted = TextClassifier(tiny).fit(TEXTS, table)
    assert fitted.score(TEXTS, fitted.predict(TEXTS)) == 1
    assert fitted.score(TEXTS, table[["bank", "nut", "money"]]) == 1
    with pytest.raises(TaskError, match="2 columns for 3 labels"):
        fitted.score(TEXTS, table.to_numpy()[:, :2])


@pytest.mark.parametrize("several", [False, True])
def test_sample_weight_decides_between_contradicting_labels(tiny, several):
    texts, labels = TEXTS * 2, LABELS + LABELS[::-1]
    labels = [[label] for label in labels] if several else labels
    for weights, expected in (([9, 1], LABELS), ([1, 9], LABELS[::-1])):
        fitted = TextClassifier(tiny).fit(texts, labels, np.repeat(weights, len(TEXTS)))
        assert list(fitted.classes_[fitted.predict_proba(TEXTS).argmax(1)]) == expected
    with pytest.raises(TaskError, match="sample_weight"):
        TextClassifier(tiny).fit(texts, labels, [1])


def test_metadata_routing_passes_sample_weight_on(tiny):
    wrong_first, weights = ["nut", *LABELS[1:]], np.r_[0.0, np.ones(len(TEXTS) - 1)]
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(TextClassifier(tiny))
        pipeline.fit(TEXTS, wrong_first, sample_weight=weights)
        assert pipeline.score(TEXTS, wrong_first, sample_weight=weights) == 1
        aliased = clone(make_pipeline(TextClassifier(tiny).set_fit_request(sample_weight="w")))
        with pytest.raises(TaskError, match="sample_weight"):
            aliased.fit(TEXTS, LABELS, w=[1])
