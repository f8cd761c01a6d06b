"""Trains the bundled model from the corpus, and builds its sense table. Run it again to resume.

python -m recipes.bundled CORPUS tokenizer
torchrun --nproc-per-node 2 -m recipes.bundled CORPUS train
python -m recipes.bundled CORPUS bundle
"""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from koelmo.downstream.senses.building.build import build_table
from koelmo.downstream.senses.building.labels import labelled_uses, written_examples
from koelmo.downstream.senses.dictionary.entries import bundled_dictionary
from koelmo.formats.atomic import write_atomically
from koelmo.formats.sense_uses import SenseUse
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training import run
from koelmo.training.data.sources import find_sources, sample_lines
from koelmo.training.data.vocabulary import learn_tokenizer
from koelmo.training.export.exporter import export
from koelmo.training.loop.hardware import Hardware
from koelmo.training.plan import Request
from koelmo.training.recipe import Budget, Recipe

RUN = Path("runs/bundled")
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


def tokenizer(corpus: Path) -> Tokenizer:
    if not (path := RUN / "tokenizer.json").exists():
        recipe, sources = Recipe(), find_sources([corpus], VOCABULARY_WEIGHTS, None, None, None)
        lines = sample_lines(sources, recipe.vocabulary_lines, recipe.seed)
        write_atomically(path, learn_tokenizer(lines, recipe.vocabulary, morphemes=True).to_bytes())
    return Tokenizer.from_bytes(path.read_bytes())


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


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path)
    flags.add_argument("stage", choices=["tokenizer", "train", "bundle"])
    flags.add_argument("--minutes", type=float, default=48, help="in all; more extends the run")
    given = flags.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    RUN.mkdir(parents=True, exist_ok=True)
    learnt = tokenizer(given.corpus)
    if given.stage == "tokenizer":  # apart, or every process of `train` would learn one
        return

    request = Request(
        [given.corpus],
        RUN / "model",
        settings=SETTINGS,
        budget=Budget(minutes=given.minutes),
        weights=WEIGHTS,
        tokenizer=learnt,
        resume=True,
    )
    hardware = Hardware.choose("auto", "auto", threads=None)
    if given.stage == "train":
        run.train(request, hardware)
        return
    run.train(replace(request, senses=list(sense_uses())), hardware)
    notes = Path(__file__).with_name("bundled_notes.md").read_text("utf-8")
    export(request.out, Path("model/bundled"), name="ko-base", notes=notes, overwrite=True)
    build_table(Path("downstream/senses/bundled"), overwrite=True)


if __name__ == "__main__":
    main()
