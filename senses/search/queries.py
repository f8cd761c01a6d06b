"""The sense that a search asks for: a dictionary entry, or that of some example sentences."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from koelmo.model.arrays import Floats
from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import analyse
from koelmo.senses.dictionary.entries import Entry
from koelmo.senses.search.scan import Found, uses_in
from koelmo.senses.table.own_senses import gloss_means, own_weight, rival_weight
from koelmo.senses.table.scorer import Scorer
from koelmo.senses.words.finder import WordFinder
from koelmo.senses.words.uses import headword_of

Query = Callable[[Found[Any]], float]  # the probability that a use has the wanted sense

# These are mean cosines with a gloss's examples. From the first on, an example shows that gloss's
# sense. The second is enough where the sense table agrees.
_SHOWS_A_KNOWN_SENSE, _SUGGESTS_A_KNOWN_SENSE = 0.25, 0.15
_TABLE_IS_SURE = 0.8
_USUAL_RIVAL = 0.17  # stands in where the word has no other known sense


class _Example(NamedTuple):
    text: str


def by_entry(entry: Entry) -> Query:
    return lambda use: sum(s.probability for s in use.entries if s.entry.id == entry.id)


def entry_named(name: str, finder: WordFinder, scorer: Scorer) -> Entry:
    """By its id, its hanja, or a word of its definition. The closest kind of match decides."""
    entries = [
        e for headword in finder.headwords for e in scorer.dictionary.headwords.get(headword, [])
    ]
    if not entries:
        raise TaskError(
            f"the dictionary has no noun, verb or adjective {finder.word!r}. "
            "Give an example of the sense with --like."
        )
    name = _folded(name.strip())
    definitions = {entry.id: _folded(" ".join(entry.glosses)) for entry in entries}

    def is_defined_with(entry: Entry) -> bool:
        [morphemes] = analyse([definitions[entry.id]], scorer.user_words)
        return any(name in (m.form, (headword_of(m) or "_")[0]) for m in morphemes)

    tests: list[Callable[[Entry], object]] = [
        lambda entry: name in map(_folded, [entry.id, entry.origin or "", *entry.origins]),
        is_defined_with,
        lambda entry: re.search(rf"(?<!\w){re.escape(name)}", definitions[entry.id]),
        lambda entry: name in definitions[entry.id] or name in _folded(entry.origin or ""),
    ]
    matching = next((found for test in tests if (found := list(filter(test, entries)))), [])
    if name and len(matching) == 1:
        return matching[0]
    problem = "fits several senses" if matching else "is not the id, hanja or a definition's word"
    listed = (f"  {e.id}  {e.origin or ''}  {e.glosses[0]}" for e in matching or entries)
    raise TaskError(
        "\n".join([f"--sense {name!r} {problem} of {finder.word}. Name one by its id:", *listed])
    )


def by_examples(sentences: Sequence[str], finder: WordFinder, scorer: Scorer) -> Query:
    """A use must be more like the examples than like the word's other senses."""
    examples = list(map(_Example, sentences))
    found = list(uses_in(finder, scorer, examples, anywhere=True))
    if lacking := [e.text for e in examples if all(use.row != e for use in found)]:
        raise TaskError(f"--like: {finder.word!r} is not in {lacking[0]!r}")
    wanted = np.mean([use.vector for use in found], axis=0)

    rivals: list[Floats] = []
    for headword, means in gloss_means(finder.headwords, scorer.table, scorer.embedder).items():
        if not means:
            continue
        nearest = max(means, key=lambda place: float(means[place] @ wanted))
        entries = scorer.table.layout.dictionary.headwords[headword]
        known, cosine = by_entry(entries[nearest[0]]), means[nearest] @ wanted
        table_agrees = len(entries) > 1 and min(map(known, found)) >= _TABLE_IS_SURE
        if cosine >= (_SUGGESTS_A_KNOWN_SENSE if table_agrees else _SHOWS_A_KNOWN_SENSE):
            if len(entries) > 1:
                return known  # the table has seen far more of its uses
            wanted = (wanted + means.pop(nearest)) / 2
        rivals += means.values()

    def probability(use: Found[Any]) -> float:
        rival = max((float(mean @ use.vector) for mean in rivals), default=_USUAL_RIVAL)
        own = own_weight(float(wanted @ use.vector))
        return own / (own + rival_weight(rival))

    return probability


def _folded(text: str) -> str:
    """NFKC also joins the two code points that some hanja have."""
    return unicodedata.normalize("NFKC", text).casefold()
