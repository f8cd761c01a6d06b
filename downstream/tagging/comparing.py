"""Compares a tagger's reading of one sentence with its tagged example."""

from collections.abc import Iterator

from koelmo.downstream.reports.report import Comparison, Tally
from koelmo.downstream.tagging.scheme import TagScheme
from koelmo.downstream.tagging.spans import Example, Span
from koelmo.model.arrays import Floats, Ids


def compare_words(
    example: Example, scheme: TagScheme, offsets: Ids, log_probabilities: Floats
) -> Iterator[Comparison]:
    """The file's own words are given, so only their labels are compared."""
    for word in example.spans:
        label, confidence = scheme.label_of(offsets, log_probabilities, word.start, word.end)
        yield _comparison(example, word, word._replace(label=label), confidence)


def compare_entities(
    example: Example, scheme: TagScheme, offsets: Ids, log_probabilities: Floats
) -> Iterator[Comparison]:
    """Each expected span is paired with the first unpaired prediction that overlaps it."""
    unpaired = scheme.spans(example.text, offsets, log_probabilities)
    for wanted in example.spans:
        overlapping = (s for s in unpaired if s.start < wanted.end and wanted.start < s.end)
        if found := next(overlapping, None):
            unpaired.remove(found)
            yield _comparison(example, wanted, found, found.confidence or 0.0)
        else:
            outside = scheme.outside_confidence(offsets, log_probabilities, *wanted[:2])
            yield _comparison(example, wanted, None, outside)
    for found in unpaired:
        yield _comparison(example, None, found, found.confidence or 0.0)


def measures(tally: Tally, every_word: bool) -> dict[str, float]:
    if every_word:
        return {"accuracy": tally.accuracy}
    return {"precision": tally.micro.precision, "recall": tally.micro.recall, "f1": tally.micro.f1}


def _comparison(
    example: Example, wanted: Span | None, found: Span | None, confidence: float
) -> Comparison:
    return Comparison(
        example.line or 0,
        example.text,
        (wanted.label,) if wanted else (),
        (found.label,) if found else (),
        confidence,
        (wanted.start, wanted.end) if wanted else None,
        (found.start, found.end) if found else None,
    )
