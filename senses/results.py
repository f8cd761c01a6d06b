"""What the sense tagger returns. The batch job and the server give the same fields."""

from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Any

from typing_extensions import TypedDict

from koelmo.model.public import public
from koelmo.senses.dictionary.entries import LEVELS, Entry, Source

if TYPE_CHECKING:  # the server describes these results before it loads a table
    from koelmo.senses.reader import Reading
    from koelmo.senses.table.scored import ScoredEntry
    from koelmo.senses.words.sentences import Sentence

_DIGITS, _LEAST = 4, 0.00005  # anything less is rounded to 0
_shared: dict[str, tuple[Entry, list["Gloss"]]] = {}


def _set_fields(result: Any, values: list[Any]) -> None:
    """Unpickles a result. One that an earlier release stored has fewer fields."""
    for place, its in enumerate(fields(result)):
        default = its.default if its.default_factory is MISSING else its.default_factory()
        object.__setattr__(result, its.name, values[place] if place < len(values) else default)


@public("koelmo")
@dataclass(frozen=True, slots=True)
class Gloss:
    """One definition of an entry."""

    number: int  # its place in the entry, from 1
    gloss: str | None  # an idiom has only English
    english: str | None
    english_definition: str | None
    probability: float | None  # that this entry and this definition are both right


@public("koelmo")
@dataclass(frozen=True, slots=True)
class Candidate:
    """One entry that a word may be."""

    entry: str
    origin: str | None
    gloss: str | None  # its definition that fits best
    probability: float
    pos: str | None = None
    glosses: list[Gloss] = field(default_factory=list)  # best first

    __setstate__ = _set_fields


@public("koelmo")
@dataclass(frozen=True, slots=True)
class Word:
    """`start` and `end` count code points. For a verb, they mark the syllables of its stem."""

    start: int
    end: int
    lemma: str
    entry: str | None  # None, as is all that describes an entry, where no entry fits
    origin: str | None
    gloss: str | None
    confidence: float  # the probability of the best candidate, and so low where `entry` is None
    candidates: list[Candidate]  # best first; what their probabilities leave is that none fits
    gloss_number: int | None = None
    gloss_confidence: float | None = None  # that the best candidate and its definition are right
    english: str | None = None
    english_definition: str | None = None
    pos: str | None = None
    level: str | None = None
    pronunciation: str | None = None
    source: Source | None = None  # which dictionary has the entry
    is_part: bool = False  # of a longer word that comes before it, as 공부 is of 공부하다

    __setstate__ = _set_fields


class WordsResult(TypedDict):
    words: list[Word]


def as_word(sentence: "Sentence", reading: "Reading", least_confidence: float = 0.0) -> Word:
    """Under `least_confidence`, the word gets no entry."""
    use, candidates = reading.use, list(map(_as_candidate, reading.entries))
    where = (*sentence.as_given(use.start, use.end), use.headword[0])
    best, gloss, entry = candidates[0], candidates[0].glosses[0], reading.entries[0].entry
    if not reading.best or best.probability < least_confidence:
        return Word(
            *(*where, None, None, None, best.probability, candidates),
            gloss_confidence=gloss.probability,
            is_part=reading.is_part,
        )
    return Word(
        *(*where, entry.id, entry.origin, gloss.gloss, best.probability, candidates),
        *(gloss.number, gloss.probability, gloss.english, gloss.english_definition),
        *(entry.part_of_speech, LEVELS[entry.level], entry.pronunciation, entry.source),
        reading.is_part,
    )


def _as_candidate(scored: "ScoredEntry") -> Candidate:
    probability, entry, best, probabilities = scored
    if probabilities is None:
        glosses = [_as_gloss(entry, place, None) for place in range(len(entry.glosses))]
        glosses.insert(0, glosses.pop(best))
    elif len(probabilities) == 1:
        glosses = [_as_gloss(entry, 0, round(probability, _DIGITS))]
    else:
        never = _ruled_out(entry)
        glosses = [
            never[place]
            if (p := probabilities[place]) < _LEAST
            else _as_gloss(entry, place, round(p, _DIGITS))
            for place in sorted(range(len(never)), key=probabilities.__getitem__, reverse=True)
        ]
    rounded = round(probability, _DIGITS)
    return Candidate(
        entry.id, entry.origin, glosses[0].gloss, rounded, entry.part_of_speech, glosses
    )


def _ruled_out(entry: Entry) -> list[Gloss]:
    """Most of a common word's definitions get 0 in every use, so results share these objects."""
    if (known := _shared.get(entry.id)) and known[0] is entry:
        return known[1]
    glosses = [_as_gloss(entry, place, 0.0) for place in range(len(entry.glosses))]
    if entry.level:
        _shared[entry.id] = entry, glosses
    return glosses


def _as_gloss(entry: Entry, place: int, probability: float | None) -> Gloss:
    english = entry.english[place] if entry.english else None
    sentence = entry.english_definitions[place] if entry.english_definitions else None
    return Gloss(place + 1, entry.glosses[place], english, sentence, probability)
