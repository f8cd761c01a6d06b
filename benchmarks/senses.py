"""The sense tagger against Kiwi alone, and `koelmo find` against embedding every line."""

import random
import subprocess
import sys
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.common import KOELMO, SCRATCH, parser, print_markdown, seconds, spread
from koelmo import SenseTagger
from koelmo.formats.text import read_lines
from koelmo.model import Embedder
from koelmo.model.text.morphemes import kiwi

SOURCES = ("kowiki-5", "nsmc", "petitions", "press-2")
WORDS = ("은행", "수도", "배", "걷다", "차다")
LINES_PER_CALL = 2000


def mixed_lines(data: Path, count: int) -> list[str]:
    files = (filter(str.strip, read_lines(data / f"corpus/{name}.txt.xz")) for name in SOURCES)
    lines = [line for file in files for line in islice(file, count // len(SOURCES))]
    random.Random(0).shuffle(lines)
    return lines


STARTING = """
import time, psutil
began = time.perf_counter()
{}
print(time.perf_counter() - began, psutil.Process().memory_info().rss / 1e6)"""


def starting(rounds: int) -> None:
    """Each in a new process, from its first import to its first sentence."""
    programs = {
        "Kiwi alone": "from kiwipiepy import Kiwi; kept = Kiwi(); kept.tokenize('은행에 갔다')",
        "SenseTagger": "import koelmo; kept = koelmo.SenseTagger.load(); kept.tag(['은행에 갔다'])",
    }
    rows = []
    for name, program in programs.items():
        command = [sys.executable, "-c", STARTING.format(program)]
        runs = [map(float, subprocess.check_output(command).split()) for _ in range(rounds)]
        rows.append([name, *map(median, zip(*runs, strict=True))])
    print_markdown(["Ready", "Seconds", "MB"], rows)


def tagging(lines: list[str], rounds: int) -> None:
    tagger, analyser = SenseTagger.load().run_on("cpu"), kiwi()
    ours, theirs = [], []
    for start in range(0, rounds * LINES_PER_CALL, LINES_PER_CALL):
        texts = lines[start : start + LINES_PER_CALL]
        theirs.append(len(texts) / seconds(lambda some: list(analyser.tokenize(some)), texts))
        ours.append(len(texts) / seconds(tagger.tag, texts))
    print(f"Lines per second: SenseTagger {spread(ours)}, Kiwi alone {spread(theirs)}")
    print(f"Of Kiwi's rate: {median(ours) / median(theirs):.0%}\n", flush=True)


def finding(lines: list[str]) -> None:
    embedder, (everything, first) = Embedder.load(), (SCRATCH / "all.txt", SCRATCH / "first.txt")
    starts = range(0, len(lines), LINES_PER_CALL)
    embedding = sum(seconds(embedder.embed, lines[at : at + LINES_PER_CALL]) for at in starts)
    everything.write_text("\n".join(lines), "utf-8")
    rows = []
    for word in WORDS:
        first.write_text(word, "utf-8")  # one line with the word in it: the start-up alone
        printed = list[bytes]()

        def find(path: Path, word: str = word, printed: list[bytes] = printed) -> None:
            command = [*KOELMO, "find", word, path, "--json"]
            printed.append(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)

        start_up, whole = seconds(find, first), seconds(find, everything)
        uses = len(printed[-1].splitlines())
        rows.append([word, f"{uses:,}", start_up, whole - start_up, embedding / (whole - start_up)])
    print(f"Embedding all {len(lines):,} lines: {embedding:.0f} s")
    print_markdown(["Word", "Uses", "Start-up, s", "Search, s", "Times faster than that"], rows)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--lines", type=int, default=200_000, help="to search; 0 skips that")
    flags.add_argument("--rounds", type=int, default=5, help="of tagging")
    given = flags.parse_args()
    lines = mixed_lines(given.data, max(given.lines, given.rounds * LINES_PER_CALL))
    starting(given.rounds)
    tagging(lines, given.rounds)
    if given.lines:
        finding(lines)


if __name__ == "__main__":
    main()
