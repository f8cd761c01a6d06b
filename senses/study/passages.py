"""Tags a stream of rows, a bounded amount at a time."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator

from koelmo.formats.searched_texts import TextRow
from koelmo.model.text.morphemes import Span
from koelmo.senses.results import Word
from koelmo.senses.sense_tagger import SenseTagger
from koelmo.senses.words.sentences import in_chunks, sentence_spans

_PASSAGE_CHARACTERS, _BATCH_CHARACTERS = 1000, 10_000


def tagged_passages(
    rows: Iterable[TextRow], tagger: SenseTagger
) -> Iterator[tuple[TextRow, list[Word]]]:
    """A long row comes in several passages, each of whole sentences."""
    passages = (row._replace(text=text) for row in rows for text in _passages(row.text))
    for batch in in_chunks(passages, _BATCH_CHARACTERS):
        yield from zip(batch, tagger.tag(row.text for row in batch), strict=True)


def sentences_at(text: str, offsets: Iterable[int]) -> Iterator[Span]:
    """The sentence that holds each of these characters."""
    spans = list(sentence_spans(text))
    return (spans[bisect(spans, (offset + 1,)) - 1] for offset in offsets)


def _passages(text: str) -> Iterator[str]:
    # A browser would change these characters, and so move the words after them.
    text, done = re.sub("\r\n?", "\n", text).replace("\0", "\ufffd"), 0
    if len(text) > _PASSAGE_CHARACTERS:
        for start, _ in sentence_spans(text):
            if start - done >= _PASSAGE_CHARACTERS:
                yield text[done : (done := start)]
    yield text[done:]
