"""Makes the bundled dictionary files from 한국어기초사전, given as JSON Lines.

    python -m koelmo.senses.dictionary.krdict krdict.jsonl.xz

`bundled/README.md` describes the input. The sense table must be rebuilt afterwards.
"""

import lzma
import sys
from collections import Counter
from pathlib import Path

import orjson

from koelmo.formats.atomic import write_together
from koelmo.formats.text import read_lines
from koelmo.senses.dictionary.entries import (
    BUNDLED,
    ENTRIES,
    EXAMPLES,
    WORD_CLASSES,
    Entry,
)

_LEVELS = {"초급": 3, "중급": 2, "고급": 1}
# Phrases and sentences kept per gloss, to fit the package. Homographs keep all of theirs.
_KEPT_WITH_SEVERAL_GLOSSES, _KEPT_WITH_ONE_GLOSS = (4, 2), (2, 1)


def convert(source: Path, out: Path) -> None:
    rows = [orjson.loads(line) for line in read_lines(source)]
    rows.sort(key=lambda row: (row["word"], row["homograph"], row["entry"]))
    homographs = Counter((row["word"], WORD_CLASSES.get(row["pos"])) for row in rows)
    entries, examples = [], {}
    for row in rows:
        senses, word_class = row["senses"], WORD_CLASSES.get(row["pos"])
        count = sum(len(sense["phrases"]) + len(sense["sentences"]) for sense in senses)
        level, glosses = _LEVELS.get(row["level"], 0), [sense["gloss"] for sense in senses]
        entry = Entry(row["entry"], row["word"], row["pos"], row["origin"], level, count, glosses)
        entries.append(tuple(entry))
        if word_class:
            kept = _KEPT_WITH_SEVERAL_GLOSSES if len(senses) > 1 else _KEPT_WITH_ONE_GLOSS
            phrases, sentences = (count, count) if homographs[entry.word, word_class] > 1 else kept
            examples[entry.id] = [
                s["phrases"][:phrases] + s["sentences"][:sentences] for s in senses
            ]
    contents = {ENTRIES: entries, EXAMPLES: examples}
    write_together(
        {out / name: lzma.compress(orjson.dumps(data), preset=9) for name, data in contents.items()}
    )


if __name__ == "__main__":
    convert(Path(sys.argv[1]), BUNDLED)
