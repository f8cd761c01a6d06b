"""A word's uses as the sense table sees them.

Half of a vector is the table's own for the context. That alone also sets the definitions of one
entry far apart, so the other half is the root of each entry's probability.
"""

from collections.abc import Sequence

import numpy as np

from koelmo.model.arrays import Floats, unit_length
from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import Span
from koelmo.senses.sense_tagger import SenseTagger, reader_of
from koelmo.senses.words.sentences import sentences_of


def sense_vectors(
    tagger: SenseTagger, lemma: str, texts: Sequence[str], spans: Sequence[Sequence[Span]]
) -> list[Floats]:
    """One for each of each text's spans, where the tagger must find the lemma."""
    reader = reader_of(tagger)
    found = {
        (sentence.row, sentence.as_given(reading.use.start, reading.use.end)): reading
        for chunk in reader.locate(sentences_of(texts, reader.dictionary))
        for (sentence, *_), readings in zip(chunk, reader.read(chunk), strict=True)
        for reading in readings
        if reading.use.headword[0] == lemma
    }
    try:
        uses = [found[row, span] for row, some in enumerate(spans) for span in some]
    except KeyError:
        raise TaskError("the tagger does not find the word at each of these places") from None
    chances = [{scored.entry.id: scored.probability for scored in use.entries} for use in uses]
    entries = sorted(set().union(*chances))
    return [
        np.append(unit_length(use.vector), np.sqrt([chance.get(entry, 0) for entry in entries]))
        for use, chance in zip(uses, chances, strict=True)
    ]
