"""Fits the classifier's logistic regressions and the TF-IDF baseline. It needs scikit-learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from koelmo.downstream.classify.linear import Linear, Probabilities, sigmoid
from koelmo.downstream.classify.targets import Indicators, Targets
from koelmo.downstream.features.ngram_table import NgramTable
from koelmo.downstream.features.ngrams import (
    TFIDF_C,
    fit_naive_bayes_ngrams,
    tfidf,
    tfidf_classifier,
)
from koelmo.downstream.features.text_vectors import emphasis
from koelmo.model.arrays import Floats

_C = 3.0  # for two classes, or one label
_EMPHASIS = 0.7  # the length of the stretched features, where the standardised ones have length 1
# The n-grams' share of the logits grows towards a half, and is a quarter with this many texts.
# With few texts most n-grams are unseen or seen once, and the vectors are the better guide.
_TEXTS_FOR_A_QUARTER = 250
_CENTROID_WEIGHT = 10.0  # for vectors of mean squared length 1
_ABSENT = -1e4  # the logit of a class that has no example in this fold

Coefficients = tuple[NDArray[Any], NDArray[Any]]  # weights (labels, features), and biases


def fit_linear(dense: Floats, texts: Sequence[str], targets: Targets, *, ngrams: bool) -> Linear:
    """`dense` is (texts, blocks, dim). Its last block is the top layer's mean."""
    flat, dim = dense.reshape(len(dense), -1), dense.shape[-1]
    scaler = StandardScaler().fit(flat)
    scale = (1 / scaler.scale_ / flat.shape[1] ** 0.5).astype(np.float32)
    stretch = _EMPHASIS * emphasis(dense[:, -1])
    centred = flat - scaler.mean_.astype(np.float32)
    features = np.hstack([centred[:, -dim:] @ stretch, centred * scale])
    if targets.multi_label:
        weights, biases = _dense_per_label(features, targets, _C)
    else:
        # Many classes each have few texts to pull their weights from zero, so the penalty is eased.
        c = _C * (len(targets.labels) / 2) ** 0.5
        weights, biases = _multinomial(features, targets, c)

    # Stretching and standardising are both linear, so they fold into one weight per feature.
    stretched, weights = weights[:, :dim], weights[:, dim:] * scale
    weights[:, -dim:] += stretched @ stretch.T
    biases = biases - weights @ scaler.mean_
    # Where a text has several labels, they are often narrower than a topic, and this hurts them.
    if not targets.multi_label:
        towards_centroids, offsets = _nearest_centroid(dense[:, -1], targets)
        weights[:, -dim:] += towards_centroids
        biases += offsets
    table = None
    if ngrams:
        # The two are fitted separately and mixed. Fine-tuned vectors fit these very texts so
        # well that a single regression would all but ignore the n-grams.
        vectorizer = fit_naive_bayes_ngrams(texts, targets.indicators)
        regression = _sparse_per_label if targets.multi_label else _multinomial
        more = regression(vectorizer.transform(texts), targets, TFIDF_C)
        share = len(texts) / (len(texts) + _TEXTS_FOR_A_QUARTER) / 2
        weights = np.hstack([(1 - share) * weights, share * more[0]])
        biases = (1 - share) * biases + share * more[1]
        table = NgramTable.of_vectorizer(vectorizer)
    return Linear(weights.astype(np.float32), biases.astype(np.float32), table, targets.multi_label)


def tfidf_probabilities(seen: list[str], targets: Targets, unseen: list[str]) -> Probabilities:
    """The baseline's probabilities for `unseen`, after fitting on `seen`."""
    if targets.multi_label:
        vectorizer = tfidf()
        features = vectorizer.fit_transform(seen)
        weights, biases = _sparse_per_label(features, targets, TFIDF_C)
        return sigmoid(vectorizer.transform(unseen) @ weights.T + biases)
    fitted = tfidf_classifier().fit(seen, targets.indicators.argmax(1))
    probabilities = np.zeros((len(unseen), len(targets.labels)))
    probabilities[:, fitted.classes_] = fitted.predict_proba(unseen)
    return probabilities


def _nearest_centroid(means: Floats, targets: Targets) -> Coefficients:
    """Scores a text's topic and tone by their dot product with each class's mean, both centred.

    With few texts that is steadier than a regression, which also fits each text's own words. A
    class that has no topic has a short mean, so its scores stay small.
    """
    topics = np.subtract(*np.split(means.astype(float), 2, axis=1))  # as the joint layer puts them
    weights = np.ones(len(topics)) if targets.weights is None else targets.weights
    members = np.vstack([weights, targets.indicators.T * weights])  # all texts, then each class's
    shares = members / members.sum(1, keepdims=True).clip(min=1e-12)
    centred = topics - (centre := shares[0] @ topics)
    variance = max(shares[0] @ (centred**2).sum(1), 1e-8)  # 0 where the texts are alike
    centroids = _CENTROID_WEIGHT / variance * shares[1:] @ centred
    return np.hstack([centroids, -centroids]), -centroids @ centre


def _multinomial(features: Any, targets: Targets, c: float) -> Coefficients:
    solver = LogisticRegression(C=c, max_iter=1000)
    fitted = solver.fit(features, targets.indicators.argmax(1), targets.weights)
    weights, biases = _absent(targets.indicators, features)
    biases[fitted.classes_] = 0
    rows = fitted.classes_[-len(fitted.coef_) :]  # two classes have one row, against zeros
    weights[rows], biases[rows] = fitted.coef_, fitted.intercept_
    return weights, biases


def _dense_per_label(features: Floats, targets: Targets, c: float) -> Coefficients:
    """With no hidden layer this is a logistic regression per label, all solved in one pass."""
    solver = MLPClassifier((), solver="lbfgs", alpha=1 / c, max_iter=1000, random_state=0)
    fitted = solver.fit(features, targets.indicators, targets.weights)
    return fitted.coefs_[0].T, fitted.intercepts_[0]


def _sparse_per_label(features: Any, targets: Targets, c: float) -> Coefficients:
    """liblinear's dual solver is the fast one where features far outnumber texts."""
    weights, biases = _absent(targets.indicators, features)
    solver = LogisticRegression(C=c, solver="liblinear", dual=True, max_iter=1000, random_state=0)
    for label, column in enumerate(targets.indicators.T):
        if column.all() or not column.any():  # nothing to learn but the smoothed log odds
            biases[label] = np.log((column.sum() + 1) / ((~column).sum() + 1))
        else:
            fitted = solver.fit(features, column, targets.weights)
            weights[label], biases[label] = fitted.coef_[0], fitted.intercept_[0]
    return weights, biases


def _absent(indicators: Indicators, features: Any) -> Coefficients:
    labels = indicators.shape[1]
    return np.zeros((labels, features.shape[1]), np.float32), np.full(labels, _ABSENT, np.float32)
