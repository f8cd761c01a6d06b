"""What the benchmarks share: their data, a clock and a way to print."""

import argparse
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from koelmo.evaluation.homonyms import Homonyms
from koelmo.evaluation.scores import Score
from koelmo.formats.labelled_texts import read_texts
from koelmo.formats.rows import Reading
from koelmo.model import Embedder

KOELMO = [sys.executable, "-m", "koelmo.cli"]
SCRATCH = Path("runs/benchmarks")
XLM_R = "FacebookAI/xlm-roberta-base"
MINI_LM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def parser(description: str | None) -> argparse.ArgumentParser:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument(
        "--data", type=Path, default=Path("../shared/data"), help="see docs/quality.md"
    )
    flags.add_argument("--model", help="a model folder, if not the bundled one")
    return flags


def homonym_file(data: Path) -> Path:
    return data / "eval/homonyms/dev.jsonl"


def unseen_sentences(data: Path) -> list[str]:
    """The homonym set's dictionary sentences, which no model here has trained on, shuffled."""
    texts = read_texts(homonym_file(data), "text", Reading())
    return [texts[row] for row in np.random.default_rng(0).permutation(len(texts))]


def homonym_score(homonyms: Homonyms, embedder: Embedder, **options: object) -> float:
    embeddings = embedder.embed(homonyms.texts, **options)
    vectors = [e.span(*span) for e, span in zip(embeddings, homonyms.spans, strict=True)]
    return 100 * homonyms.by_word(np.array(vectors)).mean()


def value_of(scores: Sequence[Score], measure: str) -> float:
    return max(score.value for score in scores if score.measure == measure)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def peak_megabytes(process: int | str) -> float:
    """Resident memory, on Linux. `getrusage` would count the peak of the process's parent too."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def measured(command: Sequence[str | Path]) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    began, peak = time.perf_counter(), 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, peak


def spread(values: Sequence[float], form: str = ",.0f") -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def print_markdown(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
