"""Makes the bundled dictionary files from the Institute's dictionaries, given as JSON Lines.

    python -m koelmo.senses.building.dictionaries FOLDER

`bundled/README.md` describes the folder's files. The sense table must be rebuilt afterwards.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import orjson

from koelmo.formats.text import read_lines
from koelmo.model.text.morphemes import analyse_as_written
from koelmo.senses.building.labels import labelled_entry_ids, labelled_spellings
from koelmo.senses.dictionary import files
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import LEVELS, Entry, IdiomPattern
from koelmo.senses.dictionary.standard import StandardDictionary, standard_id
from koelmo.senses.words.idioms import pattern_of
from koelmo.senses.words.spellings import conjugations

Row = dict[str, Any]

# Phrases and sentences kept for each gloss, to fit the package. Homographs keep all of theirs.
_KEPT_WITH_SEVERAL_GLOSSES, _KEPT_WITH_ONE_GLOSS = (5, 3), (2, 1)
_POINTER = re.compile(r"→ ([가-힣 ]+?)(?: (\d+))?\.?")
_CHOICE = re.compile(r"([^ (\[]+) ?\[(.+?)\]|\((.+?)\)")  # 김이 빠지다[새다], 꼬리(를) 내리다
# The Standard dictionary's marks for grammar, for lists of synonyms, and for numbered references.
_MARKS = re.compile(r"【.*?】|\s*≒.*|(?<=[가-힣])\d\d(?!\d)(?=[(「’.\[])|「\d+」|\[[ⅠⅡⅢⅣ]\]")
_OTHER_SPELLING = re.compile(
    r"→ ([가-힣]+)|‘([가-힣]+)\d*’(?:의 준말|[을를] 구어적으로 이르는 말)\."
)
_ONLY_POINTS = re.compile(r"→|‘.+’의 어근")
_LIFE_DATES = re.compile(r"\((?:B\.C\.|A\.D\.|[\d?])*~")


def convert(folder: Path, out: Path) -> None:
    rows = sorted(_rows(folder / "krdict.jsonl.xz"), key=lambda r: (r["word"], r["homograph"]))
    extras = {row["entry"]: row for row in _rows(folder / "krdict-extras.jsonl.xz")}
    phrases = [r for r in _rows(folder / "krdict-phrases.jsonl.xz") if r["kind"] != "grammar"]
    variants = _follow_pointers(rows)
    entries = [_learners_entry(row, extras.get(row["entry"], {})) for row in rows]
    listed = {entry.word for entry in entries}
    standard_rows = list(_rows(folder / "stdict.jsonl.xz"))
    respellings = _respellings(standard_rows, listed) | labelled_spellings()
    standard = list(_standard_entries(standard_rows))
    labelled = labelled_entry_ids()  # the table can learn these, so they join its dictionary
    dictionary = Dictionary(
        [*entries, *map(_idiom, phrases), *(e for e in standard if e.id in labelled)],
        variants=variants,
        shared_forms=_shared_forms(entries),
        respellings={form: word for form, word in sorted(respellings.items()) if word in listed},
        idioms=[pattern for row in phrases for pattern in _patterns(row["phrase"])],
    )
    examples = _examples(rows) | {
        _idiom(row).id: [sense["sentences"] for sense in row["senses"]] for row in phrases
    }
    (out / files.LEARNERS).write_bytes(files.dictionary_file(dictionary))
    (out / files.EXAMPLES).write_bytes(files.compressed(orjson.dumps(examples)))
    (out / files.STANDARD).write_bytes(files.compressed(StandardDictionary.content_of(standard)))


def _rows(path: Path) -> Iterator[Row]:
    return map(orjson.loads, read_lines(path))


def _learners_entry(row: Row, extra: Row) -> Entry:
    senses, translated = row["senses"], extra.get("senses", [])
    return Entry(
        row["entry"],
        row["word"],
        row["pos"],
        row["origin"],
        LEVELS.index(row["level"]) if row["level"] in LEVELS else 0,
        sum(len(sense["phrases"]) + len(sense["sentences"]) for sense in senses),
        [sense["gloss"] for sense in senses],
        "/".join(extra.get("pronunciation", [])) or None,
        [sense["english"] for sense in translated],
        [sense["english_definition"] for sense in translated],
    )


def _follow_pointers(rows: list[Row]) -> dict[str, list[str]]:
    """Gives a gloss such as "→ 패다 3" its target's. Returns the entries with only those."""
    by_word, variants = defaultdict(list), {}
    for row in rows:
        by_word[row["word"]].append(row)
    for row in rows:
        targets = []
        for sense in row["senses"]:
            if pointer := _POINTER.fullmatch(sense["gloss"]):
                named = by_word[pointer[1]]
                fitting = (r for r in named if pointer[2] in (None, str(r["homograph"])))
                if target := next(fitting, named[0] if named else None):
                    sense["gloss"] = target["senses"][0]["gloss"]
                    targets.append(target["entry"])
        is_loanword = (row["origin"] or "한").isascii()  # 스토리 is no misspelling of 이야기
        if len(targets) == len(row["senses"]) and not is_loanword:
            variants[row["entry"]] = targets
    return variants


def _examples(rows: list[Row]) -> files.Examples:
    homographs, examples = Counter(row["word"] for row in rows), {}
    for row in rows:
        senses = row["senses"]
        kept = _KEPT_WITH_SEVERAL_GLOSSES if len(senses) > 1 else _KEPT_WITH_ONE_GLOSS
        phrases, sentences = (None, None) if homographs[row["word"]] > 1 else kept
        examples[row["entry"]] = [
            s["phrases"][:phrases] + s["sentences"][:sentences] for s in senses
        ]
    return examples


def _shared_forms(entries: list[Entry]) -> dict[str, list[str]]:
    verbs_of = defaultdict(set)
    for entry in entries:
        if entry.part_of_speech in ("동사", "형용사"):
            tag = "VV" if entry.part_of_speech == "동사" else "VA"
            # Where a verb has homographs, one may be regular and another not.
            tags = [tag, f"{tag}-I"] if len(entry.word) == 2 else [tag]
            for form in conjugations(entry.word[:-1], tags):
                verbs_of[form].add(entry.word)
    # The forms of a short, common verb also pass for a noun and a particle: 아는, 봄.
    short = {entry.word for entry in entries if len(entry.word) == 2 and entry.level > 1}
    return {
        f: sorted(verbs) for f, verbs in sorted(verbs_of.items()) if len(verbs) > 1 or verbs & short
    }


def _idiom(row: Row) -> Entry:
    phrase, senses = row["phrase"], row["senses"]
    count = sum(len(sense["sentences"]) for sense in senses)
    # The short English of an idiom is mostly its literal meaning, which would mislead.
    english = [sense["english_definition"] for sense in senses]
    glosses = [None] * len(senses)
    return Entry(f"idiom:{phrase}", phrase, "관용구", None, 0, count, glosses, None, (), english)


def _patterns(phrase: str) -> list[IdiomPattern]:
    choices, at = list[list[str]](), 0
    for choice in _CHOICE.finditer(phrase):
        options = [choice[1], *choice[2].split("/")] if choice[1] else [*choice[3].split("/"), ""]
        choices += [[phrase[at : choice.start()]], options]
        at = choice.end()
    wordings = ["".join(parts) + phrase[at:] for parts in product(*choices)]
    patterns = (pattern_of(phrase, morphemes) for morphemes in analyse_as_written(wordings))
    by_words = {tuple(pattern.words): pattern for pattern in reversed(list(patterns))}
    return [pattern for pattern in by_words.values() if len(pattern.words) > 1]


def _respellings(rows: list[Row], listed: set[str]) -> dict[str, str]:
    """The forms for which the Standard dictionary does nothing but point to one other word."""
    meant = defaultdict[str, set[str | None]](set)
    for row in rows:
        pointers = map(_OTHER_SPELLING.match, row["glosses"])
        meant[row["word"]] |= {
            pointer[1] or pointer[2] if pointer else None for pointer in pointers
        }
    pairs = ((form, words.pop()) for form, words in meant.items() if len(words) == 1)
    return {form: word for form, word in pairs if word and form not in listed}


def _standard_entries(rows: list[Row]) -> Iterator[Entry]:
    """Without phrases, affixes, people and pointers, and with each definition's first sentences."""
    numbers = Counter[str]()
    for row in rows:
        word, glosses = row["word"], [_shortened(gloss) for gloss in row["glosses"]]
        is_word = word.isalpha() and row["pos"] not in ("접사", "어미", "조사")
        is_defined = glosses and all(gloss and not _ONLY_POINTS.match(gloss) for gloss in glosses)
        if is_word and is_defined and not _LIFE_DATES.search(glosses[0]):
            numbers[word] += 1
            yield Entry(
                standard_id(word, numbers[word]), word, row["pos"], row["origin"], 0, 0, glosses
            )


def _shortened(gloss: str) -> str:
    """A first sentence such as "재산권의 하나." says too little, so the next one stays."""
    sentences = re.split(r"(?<=[가-힣)]\.) ", " ".join(_MARKS.sub("", gloss).split()))
    return " ".join(sentences[: 2 if len(sentences[0]) < 20 else 1])


if __name__ == "__main__":
    convert(Path(sys.argv[1]), files.BUNDLED)
