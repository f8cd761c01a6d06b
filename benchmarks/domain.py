"""`koelmo train --from` on one domain: its gain there, and its cost elsewhere."""

import subprocess
from pathlib import Path

import numpy as np

from benchmarks.common import (
    KOELMO,
    SCRATCH,
    homonym_file,
    homonym_score,
    parser,
    print_markdown,
    unseen_sentences,
)
from koelmo.downstream.evaluation.homonyms import Homonyms
from koelmo.downstream.labelled_texts import read_labelled
from koelmo.formats.text import read_lines
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.language_model import LanguageModel
from koelmo.training.data.corpus import Corpus


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("prepared", type=Path, help="the --out folder of the model's own run")
    given = flags.parse_args()
    base, out = ModelFolder(given.model), SCRATCH / "petitions"
    source = given.data / "corpus/petitions.txt.xz"

    # The petitions that the first run held out are the only ones that neither model has read.
    corpus = Corpus(given.prepared / "run/corpus", base.tokenizer())
    held_out = {
        "".join(
            " " * (code & 1) + corpus.spellings[code >> 1] for code in corpus.held_out[n].tolist()
        ).strip()
        for n in range(len(corpus.held_out))
    }
    lines = list(filter(str.strip, read_lines(source)))
    (text := SCRATCH / "petitions.txt").write_text(
        "\n".join(line for line in lines if line not in held_out), "utf-8"
    )
    subprocess.run(
        [*KOELMO, "train", text, "--from", base.path, "--out", out, "--resume"], check=True
    )

    tests = [
        [line for line in lines if line in held_out],
        read_labelled(given.data / "eval/nsmc/test.tsv")[0][:500],
        unseen_sentences(given.data)[:500],
    ]
    homonyms, rows = Homonyms.read(homonym_file(given.data)), []
    for name, folder in (("Before", base), ("After one epoch of petitions", ModelFolder(out))):
        embedder = Embedder.load(folder.path)
        surprisal = LanguageModel(folder, embedder).surprisal
        perplexities = [
            float(np.exp(np.hstack(list(map(surprisal, texts))).mean())) for texts in tests
        ]
        rows.append([name, *perplexities, homonym_score(homonyms, embedder)])
    print_markdown(
        ["Model", "Perplexity: petitions", "Film reviews", "Dictionary sentences", "Homonyms"], rows
    )


if __name__ == "__main__":
    main()
