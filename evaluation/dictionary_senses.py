"""Dictionary senses, from raw text to an entry. `docs/senses.md` defines the figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from koelmo.evaluation.scores import Score
from koelmo.formats.sense_uses import read_sense_uses
from koelmo.model.errors import TaskError
from koelmo.model.folder import ModelFolder
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.text.morphemes import composed
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.results import Word
from koelmo.senses.sense_tagger import SenseTagger, reader_of

_SURE, _UNSURE = 0.9, 0.5


@dataclass(frozen=True)
class LabelledUse:
    text: str
    word: str
    entry: str | None
    start: int
    end: int

    def answer_among(self, words: list[Word]) -> Word | None:
        """The tagged word at this place. Of a compound and its parts, the one with this lemma."""
        here = [word for word in words if word.start < self.end and self.start < word.end]
        return next((word for word in here if word.lemma == self.word), None)

    def most_basic_entry(self, dictionary: Dictionary) -> str | None:
        """That of the lowest level, and among those the one with the most examples."""
        entries = [e for h in dictionary.headwords_of(self.word) for e in dictionary.headwords[h]]
        entries = [entry for entry in entries if entry.source == "learners"]
        return max(entries, key=lambda e: (e.level, e.example_count)).id if entries else None


def read_labelled_uses(path: Path) -> list[LabelledUse]:
    uses = []
    for word, entry, text, start, end in read_sense_uses(path, "--senses", "entry"):
        entry = entry.strip().removesuffix(".0")  # pandas writes ids with gaps as floats
        uses.append(LabelledUse(text, composed(word).strip(), entry or None, start, end))
    return uses


def sense_tagger_for(
    model: ModelFolder, table: Path | None, device: DeviceChoice, threads: int | None
) -> SenseTagger:
    tagger = SenseTagger.load(table, device=device, threads=threads)
    if tagger.model_id != model.manifest.id:
        raise TaskError(
            f"the sense table is for {tagger.model_id}, not {model.manifest.id}. Give --model "
            "and a --table that `koelmo senses build` made for it."
        )
    return tagger


def sense_scores(uses: list[LabelledUse], tagger: SenseTagger) -> Iterator[Score]:
    tagged, dictionary = tagger.tag(use.text for use in uses), reader_of(tagger).dictionary
    answers = [use.answer_among(words) for use, words in zip(uses, tagged, strict=True)]
    wanted = np.array([use.entry or "" for use in uses])
    basic = np.array([use.most_basic_entry(dictionary) or "" for use in uses])
    given = np.array([word.entry if word and word.source == "learners" else "" for word in answers])
    confidence = np.array([word.confidence if word else 0 for word in answers])

    has_entry, is_sure = wanted != "", confidence >= _SURE
    is_verb = np.array([use.word.endswith("다") for use in uses])
    for system, right in (("koelmo", given == wanted), ("most basic entry", basic == wanted)):
        figures = {
            "senses, all": right[has_entry],
            "senses, verbs": right[has_entry & is_verb],
            "senses, not the most basic": right[has_entry & (wanted != basic)],
        }
        if system == "koelmo":
            figures |= {
                "senses, right when sure": right[is_sure],
                "senses, share that is sure": is_sure,
                "senses, no entry fits": (right | (confidence < _UNSURE))[~has_entry],
            }
        yield from (Score.of(name, system, "", rows) for name, rows in figures.items() if len(rows))
