"""The vocabulary of some texts, by definition. Its size is bounded by the dictionary's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from koelmo.formats.searched_texts import TextRow
from koelmo.model.text.morphemes import composed
from koelmo.senses.results import Word
from koelmo.senses.study.passages import sentences_at

# The dictionary grades about a quarter of its entries.
LEVEL_NAMES = {"초급": "beginner", "중급": "intermediate", "고급": "advanced", None: "ungraded"}
NO_ENTRY = "no entry"

_IDIOM, _ADVERB, _GRAMMAR = "관용구", "부사", ("조사", "어미")
_SURE, _BEST_SENTENCE_LENGTH = 0.9, 30
_AS_TAGGED = [
    *("lemma", "origin", "pronunciation", "pos", "level", "entry", "source"),
    *("english", "gloss", "english_definition", "gloss_number"),
]
_WORD_COLUMNS = {"lemma", "word", "words", "korean", "단어", "어휘", "표제어"}


@dataclass
class Item:
    """One definition, with the use that shows it best. The fields are the list's columns."""

    lemma: str
    origin: str | None
    pronunciation: str | None
    pos: str | None
    level: str | None
    count: int
    english: str | None
    gloss: str | None
    english_definition: str | None
    sentence: str
    start: int  # of the word in the sentence
    end: int
    gloss_confidence: float
    file: str
    place: str
    entry: str
    gloss_number: int | None
    source: str | None

    @property
    def meaning(self) -> str:
        """The short English of an idiom renders its words, and that of grammar only its sound."""
        is_sentence_needed = (self.pos or "").startswith((_IDIOM, "보조", *_GRAMMAR))
        return (self.english_definition if is_sentence_needed else self.english) or self.gloss or ""

    def merit(self) -> tuple[float, int]:
        return min(self.gloss_confidence, _SURE), -abs(len(self.sentence) - _BEST_SENTENCE_LENGTH)


def vocabulary_of(
    tagged: Iterable[tuple[TextRow, list[Word]]], min_confidence: float = 0.0
) -> tuple[list[Item], Counter[str]]:
    """The items, commonest first, and the number of running words at each level."""
    items, levels = dict[tuple[str, int | None, str | None], Item](), Counter[str]()
    for row, words in tagged:
        levels.update(levels_of(words))
        words = list(_in_their_own_sense(words))
        sentences = sentences_at(row.text, (word.start for word in words))
        for w, (start, end) in zip(words, sentences, strict=True):
            confidence = w.confidence if w.gloss_confidence is None else w.gloss_confidence
            if not w.entry or confidence < min_confidence:
                continue
            item = Item(
                **{name: getattr(w, name) for name in _AS_TAGGED},
                count=1,
                sentence=row.text[start:end],
                start=w.start - start,
                end=w.end - start,
                gloss_confidence=confidence,
                file=row.file,
                place=row.place or f"line {row.line}",
            )
            if seen := items.get(key := (w.entry, w.gloss_number, w.gloss)):
                item = max(seen, item, key=Item.merit)
                item.count = seen.count + 1
            items[key] = item
    return sorted(items.values(), key=lambda item: -item.count), levels


def levels_of(words: Iterable[Word]) -> Iterator[str]:
    """The level's name for each running word."""
    for word in words:
        if not word.is_part and word.candidates[0].pos not in (_IDIOM, *_GRAMMAR):
            yield LEVEL_NAMES[word.level] if word.entry else NO_ENTRY


def _in_their_own_sense(words: list[Word]) -> Iterator[Word]:
    """Not 공부 in 공부하다, nor 발 in 발이 넓다. An adverb inside an idiom keeps its sense."""
    idioms = [word for word in words if word.pos == _IDIOM]
    for word in words:
        is_inside = any(i.start <= word.start and word.end <= i.end for i in idioms)
        if not word.is_part and (not is_inside or word.pos in (_IDIOM, _ADVERB, *_GRAMMAR)):
            yield word


class KnownWords:
    """From a list of words, a table of them, or an earlier vocabulary list."""

    def __init__(self, cells: Iterable[TextRow]) -> None:
        self._known = set[tuple[str, str | None]]()  # None stands for every definition
        for (_, _, number), row in groupby(cells, lambda cell: (cell.file, cell.line, cell.row)):
            named = {(c.column or "").split("!")[-1].lower(): composed(c.text) for c in row}
            texts = [named[name] for name in named.keys() & _WORD_COLUMNS] or named.values()
            if named.keys() >= {"lemma", "gloss", "sentence"}:
                self._known.add((named["lemma"].lstrip("'"), named["gloss"]))
            elif number is not None or _WORD_COLUMNS.isdisjoint(texts):  # it is no header
                for word in re.split(r"[\t\n,;/]", "\n".join(texts)):
                    # Published lists number their lines and their homographs: 12. 가다01
                    self._known.add((word.strip().strip("0123456789.) '\""), None))

    def __contains__(self, item: Item) -> bool:
        return not self._known.isdisjoint({(item.lemma, None), (item.lemma, item.gloss)})
