"""What is known of a use without the sense table: from its hanja, and from the entries' order."""

from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Entry
from koelmo.senses.table.scored import ScoredEntry
from koelmo.senses.words.uses import Use

# Of the labelled uses of words that only the Standard dictionary has, this share fits an entry.
_STANDARD_FITS = 0.8
_NEXT_GLOSS_WEIGHT = 0.5
_OTHER_HANJA_FITS = 0.02


def by_priors(entries: list[Entry], fit: float = _STANDARD_FITS) -> list[ScoredEntry]:
    scored = []
    for entry in entries:
        shares = [_NEXT_GLOSS_WEIGHT**place for place in range(len(entry.glosses))]
        whole = ScoredEntry(sum(shares), entry, 0, shares)
        scored.append(whole.scaled(fit / len(entries) / sum(shares)))
    return scored


def given_hanja(entries: list[ScoredEntry], use: Use, dictionary: Dictionary) -> list[ScoredEntry]:
    """Only an entry with the use's hanja can be meant, if need be the Standard dictionary's."""
    fits = [scored.entry.is_spelt(use.origins) for scored in entries]
    if total := sum(s.probability for s, fit in zip(entries, fits, strict=True) if fit):
        return [scored.scaled(fit / total) for scored, fit in zip(entries, fits, strict=True)]
    others = dictionary.standard.entries_of(use.headword) if dictionary.standard else []
    spelt = by_priors([entry for entry in others if entry.is_spelt(use.origins)], 1.0)
    known = {scored.entry.id for scored in spelt}
    rest = [scored for scored in entries if scored.entry.id not in known]
    # Our copy of the Standard dictionary lacks the hanja of most entries, so those may still fit.
    is_open = [s.entry.source == "standard" and not s.entry.origin for s in rest]
    factors = [0.0 if spelt else 1.0 if may_fit else _OTHER_HANJA_FITS for may_fit in is_open]
    return spelt + list(map(ScoredEntry.scaled, rest, factors))
