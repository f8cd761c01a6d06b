"""The memory and CPU time of embedding one long text. Linux only."""

import multiprocessing
import re
import time
from pathlib import Path
from typing import Any

from benchmarks.common import parser, print_markdown, unseen_sentences
from koelmo.model import Embedder

CALLS: list[tuple[str, dict[str, Any]]] = [
    ("embed_pooled", {"pooling": "max", "layer": "all", "unit": "word"}),
    ("embed", {}),
]


def peak_megabytes() -> float:
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def measure(model: str | None, text: str, method: str, options: dict[str, Any]) -> list[object]:
    embedder = Embedder.load(model, "cpu", threads=1)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of loading
    before, began = peak_megabytes(), time.process_time()
    [result] = getattr(embedder, method)([text], **options)
    vectors = getattr(result, "vectors", result)
    return [vectors.nbytes / 1e6, peak_megabytes() - before, time.process_time() - began]


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--characters", type=int, nargs="+", default=[100_000, 1_000_000])
    flags.add_argument("--no-spaces", action="store_true", help="remove the text's white space")
    flags.add_argument("--only", choices=[method for method, _ in CALLS])
    given = flags.parse_args()
    prose = " ".join(unseen_sentences(given.data))
    if given.no_spaces:
        prose = "".join(prose.split())
    rows = []
    for method, options in [call for call in CALLS if given.only in (None, call[0])]:
        for count in given.characters:
            text = (prose * (count // len(prose) + 1))[:count]
            with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
                figures = fresh_process.apply(measure, (given.model, text, method, options))
            rows.append([f"{method} {options or ''}", f"{count:,}", *figures])
    print_markdown(["Call", "Characters", "Result, MB", "Peak added, MB", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
