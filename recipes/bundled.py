"""Makes the bundled model, and builds its sense table. Run it again to resume.

It starts from the released weights, which it reads from git. Their own recipe is this file at that
commit. The network and its word table stay as they are. The steps give the tokenizer its cuts
between nouns and particles, learn the topic table on wider text, and make new sense prototypes.
Context then gets more weight.
"""

import argparse
import logging
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import torch

from koelmo.formats.sense_uses import SenseUse
from koelmo.formats.text import read_lines
from koelmo.model.folder import ModelFolder
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.topic_table import TopicTable
from koelmo.model.text.morphemes import analyse_as_written
from koelmo.senses.building.build import build_table
from koelmo.senses.building.labels import labelled_uses, written_examples
from koelmo.senses.dictionary.entries import LEXICAL
from koelmo.senses.dictionary.files import bundled_dictionary
from koelmo.senses.words.compounds import words_in
from koelmo.senses.words.uses import stem_of
from koelmo.training.data.corpus import Corpus, is_written, write_corpus
from koelmo.training.data.particles import with_particles_cut
from koelmo.training.data.sources import find_sources
from koelmo.training.export.exporter import export_checkpoint
from koelmo.training.loop.checkpoint import Checkpoint, History
from koelmo.training.loop.first_checkpoint import continued_start
from koelmo.training.senses.prototypes import with_prototypes
from koelmo.training.tables.learnt import learn_topics

RELEASED = "9cec319"  # the commit that bundles ko-base-b47d905d0fab
RUN = Path("runs/bundled")
LINES_PER_FILE = 20_000  # of `corpus/`, or its encyclopedia would outvote the everyday text
USES_PER_FORM = 16  # of one sense. More add nothing
# The released 0.5 leaves 썼 as near to 썼 of another sense as to 쓴 of its own.
IDENTITY_SHARE = 0.4
TOPIC_TERMS = 88_000  # with the prototypes, they fill the model's 32 MB
# How often a pass reads a file; the first pattern that matches counts. Reviews and comments teach
# tone. The dictionary's sentences are too short to have a topic.
TOPIC_WEIGHTS = {
    "kowiki-homonyms*": 0,
    **dict.fromkeys(["kowiki*", "court*", "press*"], 1),
    **dict.fromkeys(["dictionary*", "tldr*"], 2),
    **dict.fromkeys(["nsmc*", "wikinews*"], 4),
    "news*": 8,
    **dict.fromkeys(["comments*", "reviews*"], 16),
    "*": 3,
}
# The files of running text. In the others, a line has nothing to do with the next.
DOCUMENTS = ("kowiki", "press", "court", "petitions", "wikinews", "book", "koconovel", "children")


def released() -> Checkpoint:
    archive = subprocess.check_output(["git", "archive", f"{RELEASED}:model/bundled"])
    (folder := RUN / "released").mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    model = ModelFolder(folder)
    return continued_start(model, History(**model.manifest.training or {}))


def cut_particles(state: Checkpoint, data: Path) -> Checkpoint:
    # The file of homonyms would favour eight words.
    sources = find_sources([data / "corpus"], {"kowiki-homonyms*": 0}, max_lines=LINES_PER_FILE)
    sources += find_sources([data / "more"], {})
    lines = [line for source in sources for line in source.lines()]
    return replace(state, tokenizer=with_particles_cut(state.tokenizer, lines))


def learn_topic_table(state: Checkpoint, data: Path) -> Checkpoint:
    if not is_written(folder := RUN / "corpus"):
        sources = find_sources([data / "corpus", data / "more"], TOPIC_WEIGHTS)
        write_corpus(sources, state.tokenizer, folder)
    corpus, network = Corpus(folder, state.tokenizer), state.network
    documents = [part.name for part in corpus.parts if part.name.startswith(DOCUMENTS)]
    recipe = state.history.recipe.model_copy(update={"topic_terms": TOPIC_TERMS})
    keys, vectors = learn_topics(corpus, network.encoder.table.numpy(), recipe, documents)

    config, joint = network.config.model_copy(update={"terms": len(keys)}), network.joint
    joint.topic_table, joint.topic_lengths = TopicTable(config), torch.zeros(len(keys), 1)
    joint.set_topic_vectors(torch.tensor(keys), torch.tensor(vectors))
    resized = BiLM(config)
    resized.load_state_dict(network.state_dict())
    state.history.recipe = recipe
    return replace(state, network=resized)


def sense_uses(data: Path) -> Iterator[SenseUse]:
    """Our own labelled and written texts. The dictionary's examples are the test, and stay out."""
    dictionary, taken = bundled_dictionary(), Counter[tuple[str, str | None, str]]()
    examples = set(read_lines(data / "corpus/dictionary-examples.txt.xz", None))
    homographs = {
        word
        for word, entries in dictionary.headwords.items()
        if sum(entry.source == "learners" for entry in entries) > 1
    }
    homographs |= {(verb, "verb") for verbs in dictionary.shared_forms.values() for verb in verbs}
    homographs = {word for word in homographs if word[1] in LEXICAL}

    labelled = [use for use in labelled_uses() if use.headword in homographs]
    for use in sorted(labelled, key=lambda use: crc32(use.text.encode())):  # to mix the sources
        if use.start is not None and use.text not in examples:
            end = use.start + len(stem_of(use.headword))
            taken[form := (use.headword[0], use.entry, use.text[use.start : end])] += 1
            if taken[form] <= USES_PER_FORM:
                yield SenseUse(use.headword[0], use.entry or "", use.text, use.start, end)

    written = [use for use in written_examples() if use.headword in homographs]
    # A piece has room for few prototypes, so the Standard dictionary's rare homographs get none.
    written = [use for use in written if not (use.entry or "").startswith("standard:")]
    for use, morphemes in zip(written, analyse_as_written([u.text for u in written]), strict=True):
        words = words_in(use.text, morphemes, dictionary)
        spans = [(word.start, word.end) for word in words if word.headword == use.headword]
        # Kiwi misreads many a rare word.
        spans = spans or [m.span() for m in re.finditer(rf"\b{stem_of(use.headword)}", use.text)]
        if len(spans) == 1:
            yield SenseUse(use.headword[0], use.entry or "", use.text, *spans[0])


def add_prototypes(state: Checkpoint, data: Path) -> Checkpoint:
    return with_prototypes(state, list(sense_uses(data)), anew=True)


def bundle(state: Checkpoint, out: Path) -> None:
    config = state.network.config
    joint = config.joint.model_copy(update={"identity_share": IDENTITY_SHARE})
    state.network.config = config.model_copy(update={"joint": joint})
    state.history.recipe = state.history.recipe.model_copy(update={"joint": joint})
    state.history.notes = Path(__file__).with_name("bundled_notes.md").read_text("utf-8")
    export_checkpoint(state, out, "ko-base")


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("data", type=Path, help="the folder that holds corpus/ and more/")
    data = flags.parse_args().data
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    state = released()
    for step in (cut_particles, learn_topic_table, add_prototypes):
        if not (path := RUN / f"{step.__name__}.safetensors").exists():
            step(state, data).save(path)
        state = Checkpoint.load(path)
    bundle(state, Path("model/bundled"))
    build_table(Path("senses/bundled"), overwrite=True)


if __name__ == "__main__":
    main()
