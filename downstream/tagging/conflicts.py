"""Finds tagged examples that contradict each other."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from koelmo.downstream.reports.duplicates import Conflict, Duplicates
from koelmo.downstream.tagging.spans import Example
from koelmo.formats.labelled_texts import LabelledRow


def conflicts_in(examples: Sequence[Example]) -> list[Conflict]:
    """Near-duplicate sentences that tag the same words differently."""
    described = [
        LabelledRow(e.line or 0, e.text, tuple(f"{s.text}/{s.label}" for s in e.spans))
        for e in examples
    ]
    return Duplicates([example.text for example in examples]).conflicts(
        described, lambda a, b: _disagree(examples[a], examples[b])
    )


def _disagree(one: Example, other: Example) -> bool:
    """Only the parts that both sentences hold are compared, so another name is no conflict."""
    if [span[2:] for span in one.spans] == [span[2:] for span in other.spans]:
        return False
    for block in SequenceMatcher(None, one.text, other.text).get_matching_blocks():
        # A span at the edge of a shared part may go on into a part that differs.
        first = int(block.a > 0 or block.b > 0)
        ends_both = (block.a + block.size, block.b + block.size) == (len(one.text), len(other.text))
        last = block.size - (not ends_both)
        ours, theirs = (
            {
                (span.start - at, span.end - at, span.label)
                for span in example.spans
                if first <= span.start - at and span.end - at <= last
            }
            for example, at in ((one, block.a), (other, block.b))
        )
        if ours != theirs:
            return True
    return False
