import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from koelmo.downstream import ElmoVectorizer
from tests.samples import AWKWARD, labelled

TEXTS, LABELS = labelled(40)


def test_the_vectorizer_takes_what_tfidf_takes(tiny, embedder):
    vectorizer = clone(ElmoVectorizer(tiny, layer=1, pooling="max", emphasis=False, ngrams=False))
    expected = embedder.embed_pooled(TEXTS, layer=1, pooling="max", normalize=True)
    for given in (TEXTS, np.array(TEXTS), pd.Series(TEXTS, index=range(40, 0, -1)), iter(TEXTS)):
        assert_allclose(vectorizer.fit_transform(given), expected, atol=1e-4)
    columns = make_column_transformer((vectorizer, ["text"]))
    assert_allclose(columns.fit_transform(pd.DataFrame({"text": TEXTS})), expected, atol=1e-4)


@pytest.mark.parametrize("fitted_on", [TEXTS, ["배"], ["배", "배", "배 배"], ["", " "]])
def test_a_texts_features_are_its_own_and_of_a_sane_size(tiny, fitted_on):
    vectorizer = ElmoVectorizer(tiny, layer="all", pooling=("mean", "last"))
    assert_allclose(vectorizer.fit_transform(fitted_on), vectorizer.transform(fitted_on), atol=1e-3)
    together = vectorizer.transform(AWKWARD)
    assert_allclose(vectorizer.transform(AWKWARD[:1]), together[:1], atol=1e-3)
    assert 0.01 < np.abs(together).max() < 100
    assert vectorizer.transform([]).shape == (0, len(vectorizer.get_feature_names_out()))


def test_the_vectorizer_names_its_features(tiny):
    vectorizer = ElmoVectorizer(tiny).set_output(transform="pandas").fit(TEXTS)
    frame = vectorizer.transform(pd.Series(["배", ""], index=[7, 9]))
    assert frame.columns.is_unique
    assert (list(frame.columns), list(frame.index)) == (
        list(vectorizer.get_feature_names_out()),
        [7, 9],
    )
    assert np.isfinite(frame.to_numpy()).all()


@pytest.mark.parametrize(
    ("given", "message"), [("배", "list of strings"), (["배", np.nan], r"\[1\]")]
)
def test_the_vectorizer_names_bad_input(tiny, given, message):
    with pytest.raises(TypeError, match=message):
        ElmoVectorizer(tiny).fit_transform(given)


def test_a_stored_pipeline_outlives_its_model_folder(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "model")
    pipeline = make_pipeline(ElmoVectorizer(folder), LogisticRegression()).fit(TEXTS, LABELS)
    joblib.dump(pipeline, tmp_path / "stored")
    shutil.rmtree(folder)
    assert joblib.load(tmp_path / "stored").score(*labelled(20, seed=1)) == 1


@pytest.mark.slow
def test_a_grid_search_in_several_processes(tiny):
    pipeline = make_pipeline(ElmoVectorizer(tiny), LogisticRegression())
    search = GridSearchCV(pipeline, {"elmovectorizer__layer": [0, "top"]}, cv=2, n_jobs=2)
    assert search.fit(TEXTS, LABELS).best_score_ == 1
