import numpy as np
import pytest
from sklearn.base import clone

from koelmo.downstream import ElmoVectorizer, TextClassifier
from koelmo.model import Embedder, ModelError
from tests.samples import labelled

TEXTS, LABELS = labelled(20)


def test_a_classifier_fitted_in_float32_predicts_in_int8(tiny, tmp_path):
    TextClassifier(tiny, ngrams=False).fit(TEXTS, LABELS).save(tmp_path)
    exact, rounded = TextClassifier.load(tmp_path), TextClassifier.load(tmp_path, precision="int8")
    assert (exact.precision, rounded.precision) == ("float32", "int8")
    assert 0 < np.abs(exact.predict_proba(TEXTS) - rounded.predict_proba(TEXTS)).max() < 0.05


def test_a_precision_that_cannot_run_is_refused_at_loading(imported, tmp_path):
    TextClassifier(imported).fit(TEXTS, LABELS).save(tmp_path)
    with pytest.raises(ModelError, match="no int8 form"):
        TextClassifier.load(tmp_path, precision="int8")
    with pytest.raises(ValueError, match="precision must be one of"):
        TextClassifier.load(tmp_path, precision="int4")


def test_the_vectorizer_gives_the_int8_vectors(tiny):
    vectorizer = clone(ElmoVectorizer(tiny, emphasis=False, ngrams=False, precision="int8"))
    expected = Embedder.load(tiny, precision="int8").embed_pooled(TEXTS, normalize=True)
    np.testing.assert_allclose(vectorizer.fit_transform(TEXTS), expected, atol=1e-6)
