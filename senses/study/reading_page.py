"""One offline page of a text. `page/read.js` unpacks the words that are packed here."""

import re
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

from koelmo.formats.searched_texts import TextRow
from koelmo.senses.results import Word
from koelmo.senses.study.vocabulary import LEVEL_NAMES, levels_of

_SCRIPTS = ("dom.js", "arrow-keys.js", "words.js", "card.js", "read.js")


def reading_page(title: str, tagged: Iterable[tuple[TextRow, list[Word]]]) -> str:
    packer, rows, uses, levels = _Packer(), [], [], Counter[str]()
    for row, words in tagged:
        rows.append(row)
        uses.append(list(map(packer.packed, words)))
        levels.update(levels_of(words))
    data = {"entries": packer.entries, "lemmas": list(packer.lemmas), "uses": uses}

    folder = files(__package__) / "page"
    modules = "".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
    loader = PackageLoader(__package__, "page")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return templates.get_template("read.html").render(
        title=title,
        rows=rows,
        levels=levels,
        level_names=LEVEL_NAMES,
        data=orjson.dumps(data).decode().replace("<", "\\u003c"),
        script=re.sub(r"(?m)^import .*\n", "", modules),
    )


class _Packer:
    """Keeps each entry and each lemma once, so that a use is only a few numbers."""

    def __init__(self) -> None:
        self.entries: dict[str, dict[str, Any]] = {}
        self.lemmas: dict[tuple[str, ...], int] = {}  # each is followed by its entries' ids

    def packed(self, word: Word) -> list[Any]:
        ids, scores = sorted(c.entry for c in word.candidates), list[tuple[int, int, int]]()
        for c in word.candidates:
            if c.entry not in self.entries:
                texts = {
                    str(g.number): (g.gloss, g.english, g.english_definition) for g in c.glosses
                }
                self.entries[c.entry] = {"origin": c.origin, "pos": c.pos, "glosses": texts}
            # A table of the first format scores entries, and not definitions.
            for gloss in c.glosses[: 1 if word.gloss_confidence is None else None]:
                chance = c.probability if gloss.probability is None else gloss.probability
                if (percent := round(100 * chance)) or not scores:
                    scores.append((ids.index(c.entry), gloss.number, percent))
        if word.entry:
            self.entries[word.entry].update(level=word.level, pronunciation=word.pronunciation)
        lemma = self.lemmas.setdefault((word.lemma, *ids), len(self.lemmas))
        fit = round(100 * sum(c.probability for c in word.candidates))
        return [word.start, word.end, lemma, int(bool(word.entry)), fit, *scores]
