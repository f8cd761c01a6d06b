"""`koelmo train --from` on one field, with and without new words: its gain there, and its cost."""

import subprocess
from itertools import islice

from benchmarks.common import (
    KOELMO,
    SCRATCH,
    homonym_file,
    homonym_score,
    parser,
    print_markdown,
    unseen_sentences,
)
from koelmo.evaluation.homonyms import Homonyms
from koelmo.formats.text import read_lines
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.bits_per_character import bits_and_characters

TEST_LINES = 300
RUNS = {"Adapted, with `--new-words 0`": ["--new-words", "0"], "Adapted": []}


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--field", default="court.txt.xz", help="a file of the corpus folder")
    flags.add_argument("--lines", type=int, default=6000, help="how many of its lines to train on")
    given = flags.parse_args()
    lines = filter(str.strip, read_lines(given.data / "corpus" / given.field))
    (text := SCRATCH / "field.txt").write_text("\n".join(islice(lines, given.lines)), "utf-8")
    tests = [list(islice(lines, TEST_LINES)), unseen_sentences(given.data)[:TEST_LINES]]

    models = {"Before": ModelFolder(given.model)}
    for number, (name, more) in enumerate(RUNS.items()):
        command = ["train", text, "--from", models["Before"].path, "--overwrite", *more]
        subprocess.run([*KOELMO, *command, "--out", out := SCRATCH / f"field-{number}"], check=True)
        models[name] = ModelFolder(out)

    homonyms, rows = Homonyms.read(homonym_file(given.data)), []
    for name, folder in models.items():
        embedder = Embedder.load(folder.path)
        totals = (bits_and_characters(folder, embedder, texts).sum(0) for texts in tests)
        rates = (f"{bits / characters:.2f}" for bits, characters in totals)
        rows.append([name, *rates, homonym_score(homonyms, embedder)])
    print_markdown(["Model", "Bits: the field", "Dictionary sentences", "Homonyms"], rows)


if __name__ == "__main__":
    main()
