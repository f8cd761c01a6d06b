import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from koelmo.downstream import ElmoModule, ElmoVectorizer
from koelmo.model import Embedder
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


@pytest.mark.parametrize("model", ["tiny", "imported"])
def test_the_frozen_module_agrees_with_the_embedder(request, model):
    folder, texts = request.getfixturevalue(model), [*AWKWARD, ""]
    module, embedder = ElmoModule(folder), Embedder.load(folder)
    words = [text.split() for text in texts]
    for (vectors, mask), expected in (
        (module(texts), embedder.embed(texts, layer="average")),
        (module(tokens=words), embedder.embed_tokens(words, layer="average")),
    ):
        assert not vectors[~mask].any()
        for row, real, e in zip(vectors.detach(), mask, expected, strict=True):
            assert_allclose(row[real], e.vectors, atol=1e-4)


def test_the_module_mixes_by_softmax_and_scale(tiny, embedder):
    module = ElmoModule(tiny, dropout=0.5).eval()
    with torch.no_grad():
        module.layer_weights.copy_(torch.tensor([1.0, 2, 3, 4]).log())
        module.scale.fill_(10)
        layers = embedder.embed(TEXTS[:1], layer="all")[0].vectors
        assert_allclose(module(TEXTS[:1])[0][0], np.tensordot([1, 2, 3, 4], layers, 1), atol=1e-3)
        assert 0.4 < (module.train()(TEXTS[:1])[0] == 0).float().mean() < 0.6


@pytest.mark.parametrize("fine_tune", [False, True])
def test_only_a_fine_tuned_network_learns(tiny, fine_tune):
    module = ElmoModule(tiny, fine_tune=fine_tune)
    module(TEXTS)[0].square().sum().backward()
    assert module.layer_weights.grad.any()
    assert (module.network.encoder.filters.weight.grad is not None) == fine_tune
