"""Trains the bundled model from the corpus, and builds its sense table. Run it again to resume.

`prepare` learns the tokenizer and the tables from the whole corpus, and sets up a run on a sample
of it. `train` needs only that run's folder, so it can go to a machine with a GPU. `bundle` adds the
sense prototypes, and writes the model and its sense table into the repository.
"""

import argparse
import logging
import random
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from koelmo.downstream.senses.building.build import build_table
from koelmo.downstream.senses.building.labels import labelled_uses, written_examples
from koelmo.downstream.senses.dictionary.entries import bundled_dictionary
from koelmo.formats.atomic import write_atomically
from koelmo.formats.sense_uses import SenseUse
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training import run
from koelmo.training.data.corpus import Corpus, is_written, write_corpus
from koelmo.training.data.sources import find_sources, sample_lines
from koelmo.training.data.vocabulary import learn_tokenizer
from koelmo.training.export.exporter import export
from koelmo.training.loop.hardware import Hardware
from koelmo.training.out_folder import CHECKPOINT
from koelmo.training.plan import Request
from koelmo.training.recipe import Budget, Recipe
from koelmo.training.tables.learnt import Tables, learn_topics, learn_words

RUN = Path("runs/bundled")
MODEL = RUN / "model"
SETTINGS = {"batch_tokens": 16_000, "learning_rate": 0.005, "tagged_tokens": 5_000_000}

# Each maps file-name patterns to numbers, and the first pattern that matches counts.
Patterns = dict[str, float]
# How often the word vectors read a file. The file of homonyms would favour eight words, and the
# dictionary's sentences are the best source of everyday words.
WEIGHTS: Patterns = {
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
# The share of a file's lines that the network trains on, and that sample's weights.
SAMPLE_SHARES: Patterns = {"kowiki*": 0.27, "press*": 0.27, "court*": 0.27, "nsmc*": 0.7, "*": 1}
SAMPLE_WEIGHTS: Patterns = {"dictionary*": 2}
SAMPLE_RUN_LINES = 64


def matching(patterns: Patterns, name: str) -> float:
    return next(value for pattern, value in patterns.items() if fnmatchcase(name, pattern))


def tokenizer(corpus: Path) -> Tokenizer:
    if not (path := RUN / "tokenizer.json").exists():
        recipe, sources = Recipe(), find_sources([corpus], VOCABULARY_WEIGHTS, None, None, None)
        lines = sample_lines(sources, recipe.vocabulary_lines, recipe.seed)
        write_atomically(path, learn_tokenizer(lines, recipe.vocabulary, morphemes=True).to_bytes())
    return Tokenizer.from_bytes(path.read_bytes())


def tables(corpus: Path, pieces: Tokenizer) -> Tables:
    if not is_written(RUN / "corpus"):
        write_corpus(find_sources([corpus], WEIGHTS), pieces, RUN / "corpus")
    whole = Corpus(RUN / "corpus", pieces)
    words = learn_words(whole, Recipe())
    whole.parts = [replace(part, weight=matching(TOPIC_WEIGHTS, part.name)) for part in whole.parts]
    documents = [part.name for part in whole.parts if part.name.startswith(DOCUMENTS)]
    return Tables(words, *learn_topics(whole, words, Recipe(), documents))


def sample(corpus: Path) -> Path:
    (folder := RUN / "sample").mkdir(exist_ok=True)
    for source in find_sources([corpus], WEIGHTS):
        name, lines = source.path.name, list(source.lines())
        rng, share = random.Random(name), matching(SAMPLE_SHARES, name)
        runs = (lines[at : at + SAMPLE_RUN_LINES] for at in range(0, len(lines), SAMPLE_RUN_LINES))
        text = "".join(f"{line}\n" for run in runs if rng.random() < share for line in run)
        write_atomically(folder / name.removesuffix(".xz"), text.encode())
    return folder


def prepare(corpus: Path) -> None:
    if not (MODEL / "run" / CHECKPOINT).exists():
        pieces = tokenizer(corpus)
        run.prepare(
            Request(
                [sample(corpus)],
                MODEL,
                settings=SETTINGS,
                weights=SAMPLE_WEIGHTS,
                tokenizer=pieces,
                tables=tables(corpus, pieces),
                resume=True,
            )
        )


def sense_uses() -> Iterator[SenseUse]:
    """Our own labelled and written texts. The dictionary's examples are the test, and stay out."""
    dictionary = bundled_dictionary()
    for example in (*labelled_uses(dictionary), *written_examples(dictionary)):
        (word, word_class), text, start = example.headword, example.text, example.start
        stem = word if word_class == "noun" else word[:-1]
        if start is None and text.count(stem) == 1:
            start = text.find(stem)
        if start is not None:
            entries = [*(entry.id for entry in dictionary.headwords[example.headword]), ""]
            yield SenseUse(word, entries[example.entry], text, start, start + len(stem))


def bundle() -> None:
    request = Request([], MODEL, senses=list(sense_uses()), resume=True)
    run.train(request, Hardware.choose("cpu", "auto", threads=None))
    notes = Path(__file__).with_name("bundled_notes.md").read_text("utf-8")
    export(MODEL, Path("model/bundled"), name="ko-base", notes=notes, overwrite=True)
    build_table(Path("downstream/senses/bundled"), overwrite=True)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path)
    flags.add_argument("stage", nargs="?", choices=["prepare", "train", "bundle"], help="or all")
    flags.add_argument("--epochs", type=float, default=6, help="in all; more extends the run")
    given = flags.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    RUN.mkdir(parents=True, exist_ok=True)
    if given.stage in (None, "prepare"):
        prepare(given.corpus)
    if given.stage in (None, "train"):
        request = Request([], MODEL, budget=Budget(epochs=given.epochs), resume=True)
        run.train(request, Hardware.choose("auto", "auto", threads=None))
    if given.stage in (None, "bundle"):
        bundle()


if __name__ == "__main__":
    main()
