import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from koelmo.downstream.tagging.scheme import TagScheme
from koelmo.downstream.tagging.spans import Span


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.sampled_from("AB")), max_size=5))
def test_spans_survive_the_tag_scheme(pieces):
    spans, end = [], 0
    for gap, length, label in pieces:
        spans.append(Span(end + gap, end := end + gap + length, label, "x" * length))
    scheme, offsets = TagScheme("AB", every_word=False), np.arange(end + 1)[:, None] + [0, 1]
    probabilities = np.eye(scheme.count)[scheme.tags(offsets, spans)]
    assert scheme.spans("x" * (end + 1), offsets, probabilities) == spans
