import pytest

from koelmo.downstream import Tagger
from tests.samples import MONEY, labelled

TEXTS, LABELS = labelled(40)


NEW_TEXTS, NEW_LABELS = labelled(20, seed=1)


def money_spans(text):
    return sorted((text.index(w), text.index(w) + 2, "MONEY") for w in MONEY if w in text)


@pytest.fixture(scope="module")
def tagger(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    Tagger(tiny).fit(TEXTS, map(money_spans, TEXTS)).save(folder)
    return Tagger.load(folder)


def test_a_tagger_finds_spans_with_offsets(tagger, caplog):
    text = "  " + NEW_TEXTS[0]
    found, none = tagger.predict([text, ""])
    assert (found, none) == ([(a, b, tag, text[a:b]) for a, b, tag in money_spans(text)], [])
    assert tagger.score([text], [[*money_spans(text), (2, 3, "WHO")]])["recall"] == 2 / 3
    assert "unseen in fitting count as errors: WHO" in caplog.text


def test_min_confidence_leaves_out_the_less_confident_spans(tagger):
    texts = [*NEW_TEXTS, "대추 예고 이사 계단 금요일 통화 현재 수박 대 출"]
    spans = [span for result in tagger.results(texts) for span in result["spans"]]
    highest = max(span["confidence"] for span in spans)
    assert 0 < min(span["confidence"] for span in spans) < highest <= 1
    kept = [span for r in tagger.results(texts, min_confidence=highest) for span in r["spans"]]
    assert kept == [span for span in spans if span["confidence"] == highest]
