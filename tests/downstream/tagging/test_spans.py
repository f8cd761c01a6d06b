import pickle

from koelmo.downstream.tagging.spans import Span


def test_a_span_with_a_confidence_is_still_a_tuple_of_four():
    span, items = Span(0, 2, "PER", "민수", confidence=0.9), (0, 2, "PER", "민수")
    assert (tuple(span), span, hash(span)) == (items, Span(*items), hash(items))
    assert list(span._asdict()) == ["start", "end", "label", "text"]
    assert pickle.loads(pickle.dumps(span)).confidence == span._replace(end=3).confidence == 0.9
    assert Span(*items).confidence is None
