import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from koelmo.downstream.features.ngram_table import NgramTable
from koelmo.downstream.features.ngrams import naive_bayes_ngrams

TEXTS = st.lists(st.text("가나각\u1100\u1161aAİ \t\0🙂", max_size=12), min_size=1, max_size=5)


@given(TEXTS, TEXTS, st.sampled_from([None, 3]))
def test_features_are_those_of_scikit_learn(seen, unseen, limit):
    vectorizer = naive_bayes_ngrams(max_features=limit).fit(seen)
    table, texts = NgramTable.of_vectorizer(vectorizer), [*seen, *unseen, "z"]
    features = table.logits(texts, np.eye(len(table.ngrams), dtype=np.float32))
    np.testing.assert_allclose(features, vectorizer.transform(texts).toarray(), atol=1e-6)
