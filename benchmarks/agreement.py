"""Tags corpus lines in shuffled batches, and checks them against a second pass and `find`."""

import random
import sys
from collections.abc import Iterator
from itertools import islice

from benchmarks.common import parser
from koelmo import SenseTagger, Word, find
from koelmo.formats.text import read_lines

SOURCES = ("nsmc", "chatbot", "3i4k", "stylekqc", "koconovel", "petitions", "kowiki-5", "press-2")
WORDS = (
    "놓다 쓰다 되다 주다 오다 보다 걷다 듣다 살다 짓다 돕다 모르다 그렇다 가지다 편하다 이루어지다"
)
WORDS += " 공부하다 두다 은행 배 눈 차 수도 사과 정부 것 나 무엇 너무 그"


def tagged(tagger: SenseTagger, lines: list[str], seed: int) -> Iterator[tuple[int, list[Word]]]:
    rng = random.Random(seed)
    rows = iter(rng.sample(range(len(lines)), len(lines)))
    while batch := list(islice(rows, rng.choice([1, 2, 7, 60, 500]))):
        yield from zip(batch, tagger.tag(lines[row] for row in batch), strict=True)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--lines", type=int, default=200_000)
    flags.add_argument("--searched", type=int, default=50_000, help="the first this many")
    flags.add_argument("--again", type=int, default=20_000, help="the first this many")
    given = flags.parse_args()
    files = (filter(str.strip, read_lines(given.data / f"corpus/{s}.txt.xz")) for s in SOURCES)
    short = ((line for line in file if len(line) <= 100) for file in files)
    lines = [line for file in short for line in islice(file, given.lines // 5)]
    lines = random.Random(0).sample(lines, given.lines)

    tagger, first, uses = SenseTagger.load(), {}, {word: set() for word in WORDS.split()}
    for row, words in tagged(tagger, lines, 1):
        if row < given.again:
            first[row] = [(word.lemma, word.gloss_confidence or 0) for word in words]
        for word in words if row < given.searched else ():
            uses.get(word.lemma, set()).add((row, word.start, word.end, word.entry))
    print(f"Tagged {len(lines):,} lines", flush=True)

    differences = 0
    for row, words in tagged(tagger, lines[: given.again], 2):
        is_same = [word.lemma for word in words] == [lemma for lemma, _ in first[row]] and all(
            abs((word.gloss_confidence or 0) - then) <= 1e-3
            for word, (_, then) in zip(words, first[row], strict=True)
        )
        if not is_same:
            differences += 1
            print(f"Another answer in another batch: {lines[row]}")
    for word in WORDS.split():
        matches = find(word, lines[: given.searched], tagger=tagger)
        found = {(match.row, match.start, match.end, match.entry) for match in matches}
        print(f"{word}: {len(uses[word]):,} uses, {len(found ^ uses[word])} differ", flush=True)
        for row, start, end, _ in sorted(found ^ uses[word], key=lambda use: use[0]):
            print(f"  {lines[row][:start]}[{lines[row][start:end]}]{lines[row][end:]}")
        differences += len(found ^ uses[word])
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
