from koelmo.downstream import group_senses
from tests.samples import labelled

TEXTS, LABELS = labelled(40)


def test_senses_are_grouped_with_no_examples():
    groups = group_senses("은행", TEXTS)
    senses = [sorted({LABELS[found.row] for found in group}) for group in groups]
    assert sorted(senses) == [["money"], ["nut"]]
