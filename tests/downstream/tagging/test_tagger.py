from koelmo.downstream import Tagger
from tests.samples import MONEY, conllu, labelled, write_lines

TEXTS, LABELS = labelled(40)


NEW_TEXTS, NEW_LABELS = labelled(20, seed=1)


def money_spans(text):
    return sorted((text.index(w), text.index(w) + 2, "MONEY") for w in MONEY if w in text)


def test_a_tagger_finds_spans_with_offsets(tiny, tmp_path, caplog):
    Tagger(tiny).fit(TEXTS, map(money_spans, TEXTS)).save(tmp_path)
    tagger, text = Tagger.load(tmp_path), "  " + NEW_TEXTS[0]
    found, none = tagger.predict([text, ""])
    assert (found, none) == ([(a, b, tag, text[a:b]) for a, b, tag in money_spans(text)], [])
    assert tagger.score([text], [[*money_spans(text), (2, 3, "WHO")]])["recall"] == 2 / 3
    assert "unseen in fitting count as errors: WHO" in caplog.text


def test_a_tagger_learns_parts_of_speech(tiny, tmp_path):
    train, dev = (write_lines(tmp_path / f"{n}.conllu", conllu(30, n)) for n in (0, 1))
    assert Tagger(tiny).fit(train).score(dev)["accuracy"] > 0.98
