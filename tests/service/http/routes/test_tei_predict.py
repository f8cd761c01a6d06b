import json

import numpy as np
import pytest
from huggingface_hub import InferenceClient
from scipy.special import expit, softmax

from koelmo.downstream import TextClassifier
from koelmo.service.http.routes.tei_predict import _RankedLabels
from tests.service.http.routes.helpers import TASK_TEXTS, approximately

FIRST, _, SECOND = TASK_TEXTS[:3]


@pytest.fixture(scope="module")
def ranked(task_folders):
    classifier = TextClassifier.load(task_folders["topic"])

    def of(text):
        [scores] = classifier.predict_proba([text])
        order = np.argsort(-scores)
        return approximately([{"label": classifier.labels[n], "score": scores[n]} for n in order])

    return of


def predict(client, inputs, **more):
    return client.post("/predict", json={"inputs": inputs, **more})


def test_hugging_face_gets_the_first_classifiers_best_label(task_server, ranked):
    client = InferenceClient(str(task_server.base_url.join("/predict")), api_key="s3cret")
    assert dict(client.text_classification(FIRST)) == ranked(FIRST)[0]


def test_a_text_a_pair_and_a_batch_have_teis_shapes(task_server, ranked):
    pair = ranked(f"{FIRST} {SECOND}")
    assert predict(task_server, FIRST).json() == ranked(FIRST)
    assert predict(task_server, [FIRST, SECOND]).json() == pair
    batch = [[SECOND], [FIRST, SECOND], [" "]]
    assert predict(task_server, batch).json() == [ranked(SECOND), pair, []]


def test_raw_scores_are_logits(task_server, ranked):
    logits = [each["score"] for each in predict(task_server, FIRST, raw_scores=True).json()]
    assert softmax(logits).tolist() == [each["score"] for each in ranked(FIRST)]
    assert np.exp(logits).sum() != pytest.approx(1)  # as logarithms of probabilities would


def test_raw_scores_of_several_labels_per_text_are_each_labels_own_logit(task_folders):
    classifier = TextClassifier.load(task_folders["주제들"])
    [written] = _RankedLabels(classifier, raw_scores=True)([FIRST])
    scores = {each["label"]: float(expit(each["score"])) for each in json.loads(written)}
    assert scores == approximately(classifier.results([FIRST])[0]["probabilities"])


@pytest.mark.parametrize(
    ("inputs", "status"),
    [
        ("", 400),
        (["", ""], 400),
        ([["a"], ["", ""]], 400),
        (["", "a"], 200),
        ([], 422),
        (["a", "b", "c"], 422),
        ([["a"], "b"], 422),
    ],
)
def test_bad_inputs(task_server, inputs, status):
    assert predict(task_server, inputs).status_code == status


def test_a_long_text_is_cut_only_when_asked(task_server, ranked):
    assert predict(task_server, "a " * 900).status_code == 422
    assert predict(task_server, "a " * 900, truncate=True).json() == ranked("a " * 100)


def test_without_a_classifier_it_says_how_to_add_one(server):
    reply = predict(server, FIRST)
    assert (reply.status_code, "--task" in reply.json()["error"]) == (424, True)
