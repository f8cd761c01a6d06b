"""The sets that `koelmo evaluate FOLDER` looks for. `docs/quality.md` describes each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from koelmo.evaluation.dictionary_senses import LabelledUse, read_labelled_uses
from koelmo.evaluation.entities import Entities
from koelmo.evaluation.frozen_vectors import Test
from koelmo.evaluation.homonyms import Homonyms
from koelmo.evaluation.probes import Classification, PartsOfSpeech
from koelmo.evaluation.reading import Reading
from koelmo.evaluation.similarity import Similarity

Contents = Test | Entities | Reading | list[LabelledUse]

CLASSIFIER, TAGGER = "TextClassifier()", "Tagger()"  # views that are fitted tasks
_LABELS = 500


@dataclass(frozen=True)
class StandardSet:
    files: tuple[str, ...]
    read: Callable[..., Contents]  # takes the files' paths
    headlines: dict[str, str]  # each measure in the summary, and the view that it is read from


def _classes(name: str, view: str, *, with_noise: bool = False) -> StandardSet:
    return StandardSet(
        (f"{name.lower()}/train.tsv", f"{name.lower()}/test.tsv"),
        partial(Classification, max_labels=_LABELS, name=name, with_noise=with_noise),
        {name: view},
    )


SETS = {
    "homonyms": StandardSet(
        ("homonyms/dev.jsonl",), Homonyms.read, {"homonyms": "default", "word identity": "default"}
    ),
    "ynat": _classes("YNAT", CLASSIFIER),
    "beep": _classes("BEEP", CLASSIFIER),
    "nsmc": _classes("NSMC", "default", with_noise=True),
    "ner": StandardSet(
        ("klue-ner/klue-ner-v1.1_dev.tsv",),
        partial(Entities.read, "KLUE NER"),
        {"KLUE NER": TAGGER},
    ),
    "pos": StandardSet(
        ("ud-gsd/ko_gsd-ud-train.conllu", "ud-gsd/ko_gsd-ud-dev.conllu"),
        PartsOfSpeech,
        {"parts of speech": "average"},
    ),
    "korsts": StandardSet(("korsts/dev.tsv",), Similarity, {"similarity": "default"}),
    "senses": StandardSet(("senses/dev.jsonl",), read_labelled_uses, {"senses, all": ""}),
    "reading": StandardSet(("reading/dev.jsonl",), Reading, {"reading, definition": ""}),
}


def paths_of(name: str, folder: Path) -> list[Path]:
    return [folder / file for file in SETS[name].files]
