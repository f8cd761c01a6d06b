"""Trains the bundled model from the corpus, and builds its sense table. Run it again to resume.

`prepare` learns the tokenizer and the tables, and sets up the run. `train` needs only that run's
folder, so it can go to another machine. `bundle` adds the sense prototypes, and writes the model
and its sense table into the repository.
"""

import argparse
import logging
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path

from koelmo.formats.atomic import write_atomically
from koelmo.formats.sense_uses import SenseUse
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.senses.building.build import build_table
from koelmo.senses.building.labels import labelled_uses, written_examples
from koelmo.senses.dictionary.entries import LEXICAL
from koelmo.senses.words.uses import stem_of
from koelmo.training import run
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.sources import find_sources, sample_lines, weight_of
from koelmo.training.data.vocabulary import learn_tokenizer
from koelmo.training.export.exporter import export
from koelmo.training.loop.hardware import Hardware
from koelmo.training.plan import Request
from koelmo.training.recipe import Budget, Recipe
from koelmo.training.tables.learnt import Tables, learn_topics, learn_words

RUN = Path("runs/bundled")
MODEL = RUN / "model"
SETTINGS = {"batch_tokens": 1000, "learning_rate": 0.0025}
# How often an epoch reads a file; the first pattern that matches counts. The file of homonyms
# would favour eight words, and the dictionary's sentences are the best source of everyday words.
WEIGHTS = {
    "kowiki-homonyms*": 0,
    "kowiki-[0-9]*": 1,
    "court*": 1,
    "press*": 1,
    "nsmc*": 2,
    "wikinews*": 4,
    "dictionary*": 8,
    "*": 3,
}
# The tokenizer's sample reads no line twice, so so high a weight would crowd out other fields.
VOCABULARY_WEIGHTS = WEIGHTS | {"dictionary*": 3}
# Reviews teach tone, and the dictionary's sentences are too short to have a topic.
TOPIC_WEIGHTS = WEIGHTS | {"nsmc*": 4, "dictionary*": 2}
# The files of running text. In the others, a line has nothing to do with the next.
DOCUMENTS = ("kowiki", "press", "court", "petitions", "wikinews", "book", "koconovel", "children")


def tokenizer(corpus: Path) -> Tokenizer:
    if not (path := RUN / "tokenizer.json").exists():
        recipe, sources = Recipe(), find_sources([corpus], VOCABULARY_WEIGHTS, None, None, None)
        lines = sample_lines(sources, recipe.vocabulary_lines, recipe.seed)
        write_atomically(path, learn_tokenizer(lines, recipe.vocabulary, morphemes=True).to_bytes())
    return Tokenizer.from_bytes(path.read_bytes())


def tables(corpus: Corpus) -> Tables:
    words = learn_words(corpus, Recipe())
    corpus = copy(corpus)
    corpus.parts = [
        replace(part, weight=weight_of(part.name, TOPIC_WEIGHTS)) for part in corpus.parts
    ]
    documents = [part.name for part in corpus.parts if part.name.startswith(DOCUMENTS)]
    return Tables(words, *learn_topics(corpus, words, Recipe(), documents))


def prepare(corpus: Path) -> None:
    request = Request(
        [corpus],
        MODEL,
        settings=SETTINGS,
        weights=WEIGHTS,
        tokenizer=tokenizer(corpus),
        tables=tables,
        resume=True,
    )
    run.prepare(request)


def sense_uses() -> Iterator[SenseUse]:
    """Our own labelled and written texts. The dictionary's examples are the test, and stay out."""
    for example in (*labelled_uses(), *written_examples()):
        (word, word_class), text, start = example.headword, example.text, example.start
        stem = stem_of(example.headword)
        if start is None and text.count(stem) == 1:
            start = text.find(stem)
        if start is not None and word_class in LEXICAL:
            yield SenseUse(word, example.entry or "", text, start, start + len(stem))


def bundle() -> None:
    request = Request([], MODEL, senses=list(sense_uses()), resume=True)
    run.train(request, Hardware.choose("cpu", "auto", threads=None))
    notes = Path(__file__).with_name("bundled_notes.md").read_text("utf-8")
    export(MODEL, Path("model/bundled"), name="ko-base", notes=notes, overwrite=True)
    build_table(Path("senses/bundled"), overwrite=True)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path)
    flags.add_argument("stage", nargs="?", choices=["prepare", "train", "bundle"], help="or all")
    flags.add_argument("--minutes", type=float, default=240, help="in all; more extends the run")
    given = flags.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    RUN.mkdir(parents=True, exist_ok=True)
    if given.stage in (None, "prepare"):
        prepare(given.corpus)
    if given.stage in (None, "train"):
        request = Request([], MODEL, budget=Budget(minutes=given.minutes), resume=True)
        run.train(request, Hardware.choose("auto", "auto", threads=None))
    if given.stage in (None, "bundle"):
        bundle()


if __name__ == "__main__":
    main()
