"""Every word, from raw text to its definition. `docs/senses.md` defines the figures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from koelmo.evaluation.scores import Score, ratio
from koelmo.formats.errors import FileError
from koelmo.formats.text import read_lines
from koelmo.senses.results import Word
from koelmo.senses.sense_tagger import SenseTagger, reader_of

_SURE, _UNSURE = 0.9, 0.5
_FIGURES = ("definition", "entry", "among definitions", "right when sure", "share that is sure")


class LabelledWord(BaseModel, coerce_numbers_to_str=True):
    start: int
    end: int
    entry: str | None  # None for a name or an unlisted word
    definitions: list[int] | None = None  # the numbers of those that fit

    def answer_among(self, words: list[Word]) -> Word | None:
        """The tagged word whose span overlaps this one's best, idioms aside."""

        def overlap(word: Word) -> float:
            shared = min(word.end, self.end) - max(word.start, self.start)
            return shared / (max(word.end, self.end) - min(word.start, self.start))

        here = (word for word in words if word.pos != "관용구" and overlap(word) > 0)
        return max(here, key=overlap, default=None)


class LabelledSentence(BaseModel):
    text: str
    words: list[LabelledWord]


class Reading:
    def __init__(self, path: Path) -> None:
        self.sentences = []
        for number, line in enumerate(read_lines(path), 1):
            try:
                self.sentences += (
                    [LabelledSentence.model_validate_json(line)] if line.strip() else []
                )
            except ValidationError as error:
                problem = error.errors()[0]
                place = ".".join(map(str, problem["loc"])) or "it must be a JSON object"
                raise FileError(f"{path}, line {number}: {place}: {problem['msg']}") from None
        if not any(sentence.words for sentence in self.sentences):
            raise FileError(f"{path}: holds no labelled word")

    def scores(self, tagger: SenseTagger) -> Iterator[Score]:
        by_id = reader_of(tagger).dictionary.by_id
        # For each sentence and figure, the words that are right and the words that count.
        counts = np.zeros((len(self.sentences), len(_FIGURES) + 1, 2))
        tagged = tagger.tag(sentence.text for sentence in self.sentences)
        for sentence, words, its in zip(self.sentences, tagged, counts, strict=True):
            for label in sentence.words:
                word = label.answer_among(words)
                if label.entry is None:
                    is_right = not word or word.source != "learners" or word.confidence < _UNSURE
                    its[-1] += (is_right, 1)
                elif word is None:
                    its[[0, 1, 4], 1] += 1
                else:
                    has_entry = word.entry == label.entry
                    fits = has_entry and word.gloss_number in (label.definitions or ())
                    has_several = has_entry and len(by_id[label.entry].glosses) > 1
                    is_sure = (word.gloss_confidence or 0) >= _SURE
                    its[:3] += [(fits, 1), (has_entry, 1), (fits and has_several, has_several)]
                    its[3:5] += [(fits and is_sure, is_sure), (is_sure, 1)]
        for name, rows in zip((*_FIGURES, "no entry"), counts.swapaxes(0, 1), strict=True):
            if rows[:, 1].any():
                yield Score.of(f"reading, {name}", "koelmo", "", rows, lambda r: 100 * ratio(r))
