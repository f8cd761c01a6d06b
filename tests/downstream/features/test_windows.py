import pytest

from koelmo.downstream import SenseLabeller, Tagger
from koelmo.downstream.features import windows
from koelmo.model import Embedder
from tests.samples import labelled

TEXTS, _ = labelled(30)


@pytest.mark.parametrize(
    "fit",
    [
        lambda model: SenseLabeller("은행", model).fit({"money": TEXTS[::2], "nut": TEXTS[1::2]}),
        lambda model: Tagger(model).fit(
            TEXTS, [[(n := t.index("은행"), n + 2, "X")] for t in TEXTS]
        ),
    ],
)
def test_a_long_text_is_read_in_windows_and_gives_the_same_spans(tiny, monkeypatch, fit):
    task, texts, lengths = fit(tiny), ["", " ".join(TEXTS), TEXTS[0]], []

    def spans():
        return [[(s.start, s.end, s.label) for s in found] for found in task.predict(texts)]

    def embed(self, parts, original=Embedder.embed, **options):
        lengths.extend(map(len, parts))
        return original(self, parts, **options)

    whole = spans()
    assert list(map(len, whole)) == [0, 30, 1]
    monkeypatch.setattr(windows, "CORE_CHARACTERS", whole[1][1][0] + 1)  # a cut inside a span
    monkeypatch.setattr(windows, "MARGIN_CHARACTERS", 200)
    monkeypatch.setattr(Embedder, "embed", embed)
    assert spans() == whole
    assert max(lengths) < 500 < len(texts[1])
