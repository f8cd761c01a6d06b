"""The sense that a search asks for: some definitions, or that of some example sentences."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import analyse, composed
from koelmo.senses.dictionary.entries import Entry, Headword
from koelmo.senses.reader import Reader, Reading
from koelmo.senses.table.own_senses import OwnSenses
from koelmo.senses.words.uses import headword_of

Query = Callable[[Reading], float]  # the probability that a use has the wanted sense

# Examples show a known sense if the table is this sure of it, and they lie this near its centre.
_TABLE_IS_SURE, _LEAST_COSINE = 0.7, 0.45


def by_definitions(entry: Entry, places: Sequence[int]) -> Query:
    def probability(reading: Reading) -> float:
        scored = next((scored for scored in reading.entries if scored.entry.id == entry.id), None)
        if scored and scored.glosses:
            return sum(scored.glosses[place] for place in places)
        return scored.probability if scored and scored.gloss in places else 0.0

    return probability


def by_name(name: str, word: str, entries: list[Entry]) -> Query:
    """An id or hanja names an entry. 85871.1, or a word that they have, names definitions."""
    if not entries:
        raise TaskError(
            f"the dictionary has no word {word!r}. Give an example of the sense with --like."
        )
    name = _folded(name.strip())
    senses = [(entry, place) for entry in entries for place in range(len(entry.glosses))]

    def gloss(entry: Entry, place: int) -> str:
        return _folded(entry.glosses[place] or "")

    def is_defined_with(entry: Entry, place: int) -> bool:
        [morphemes] = analyse([gloss(entry, place)])
        return any(name in (m.form, (headword_of(m) or "_")[0]) for m in morphemes)

    tests: list[Callable[[Entry, int], object]] = [
        lambda e, at: name in map(_folded, [e.id, f"{e.id}.{at + 1}", e.origin or "", *e.origins]),
        is_defined_with,
        lambda e, at: re.search(rf"(?<!\w){re.escape(name)}", gloss(e, at)),
        lambda e, at: name in gloss(e, at) or name in _folded(e.origin or ""),
        lambda e, at: e.english and name in re.split("[;,] ", _folded(e.english[at] or "")),
    ]
    matching = next((found for test in tests if (found := [s for s in senses if test(*s)])), [])
    if name and len({entry.id for entry, _ in matching}) == 1:
        return by_definitions(matching[0][0], [place for _, place in matching])
    problem = "fits several senses" if matching else "is not the id, hanja or a definition's word"
    listed = (
        f"  {e.name_of(at)}  {e.origin or ''}  {e.glosses[at]}" for e, at in matching or senses
    )
    raise TaskError(
        "\n".join([f"--sense {name!r} {problem} of {word}. Name one by its id:", *listed])
    )


def by_examples(sentences: Sequence[str], headwords: list[Headword], reader: Reader) -> Query:
    """Where they show a sense that the table knows, it is asked: it has seen far more uses."""
    found = reader.read_examples([(text, word) for text in sentences for word in headwords])
    examples = []
    for number, text in enumerate(sentences):
        readings = filter(None, found[number * len(headwords) :][: len(headwords)])
        if not (reading := max(readings, key=lambda reading: reading.fit, default=None)):
            raise TaskError(f"--like: {headwords[0][0]!r} is not in {text!r}")
        examples.append(reading)
    vectors, first = np.array([reading.vector for reading in examples]), examples[0]
    centres = reader.table.centres_of(first.use.headword)
    if first.best and len(centres) and (centres @ vectors.mean(0)).max() >= _LEAST_COSINE:
        entry, is_homograph = first.best.entry, len(first.entries) > 1
        known = by_definitions(
            entry, range(len(entry.glosses)) if is_homograph else [first.best.gloss]
        )
        if np.mean(list(map(known, examples))) >= _TABLE_IS_SURE:
            return known
    own = OwnSenses([list(map(reader.traits_of, examples))], centres)
    return lambda use: own.probabilities(reader.traits_of(use), use.fit if len(centres) else 1.0)[0]


def _folded(text: str) -> str:
    """NFKC also joins the two code points that some hanja have."""
    return unicodedata.normalize("NFKC", composed(text)).casefold()
