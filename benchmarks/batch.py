"""The batch job's rate, and its memory at a tenth of the rows and at all of them.

`koelmo embed` is compared with the library, and a classifier with the pooled job.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import (
    KOELMO,
    SCRATCH,
    measured,
    parser,
    print_markdown,
    seconds,
    unseen_sentences,
)
from koelmo.downstream import TextClassifier
from koelmo.model import Embedder

TEXTS_PER_CALL = 2000
EXAMPLES = 500
SOURCE, TASK = SCRATCH / "in.txt", SCRATCH / "classifier"
PEAKS = ["Peak MB at a tenth of the rows", "At all"]


@dataclass(frozen=True)
class Run:
    rows: int
    seconds: float
    peaks: list[float]  # in MB, at a tenth of the rows and at all of them
    output_bytes: int

    def cells(self, reference_seconds: float) -> list[str]:
        rates = [f"{self.rows / self.seconds:,.0f}", f"{reference_seconds / self.seconds:.0%}"]
        return [*rates, *(f"{peak:.0f}" for peak in self.peaks)]


def run(command: Sequence[str | Path], texts: list[str], output: Path | None) -> Run:
    peaks = []
    for count in (len(texts) // 10, len(texts)):
        SOURCE.write_text("\n".join(texts[:count]), "utf-8")
        elapsed, peak = measured([*KOELMO, *command, SOURCE, *([output] if output else [])])
        peaks.append(peak)
        size = output.stat().st_size if output else 0
        if output:
            output.unlink()
    return Run(len(texts), elapsed, peaks, size)


def compare_vectors(texts: list[str], model: str | None) -> Run:
    """Prints the table, and returns the pooled job's run."""
    rows, runs = [], []
    for name, method, flags in (
        ("Pooled", "embed_pooled", ["--pooling", "mean"]),
        ("Token vectors", "embed", []),
    ):
        embed = getattr(Embedder.load(model), method)
        starts = range(0, len(texts), TEXTS_PER_CALL)
        library = sum(seconds(embed, texts[at : at + TEXTS_PER_CALL]) for at in starts)
        command = ["embed", *flags, *(["--model", model] if model else [])]
        runs.append(job := run(command, texts, SCRATCH / "out.parquet"))
        rows.append([name, *job.cells(library), f"{job.output_bytes / 1e6:,.0f}"])
    print_markdown(["To Parquet", "Rows/s", "Of the library's rate", *PEAKS, "Output, MB"], rows)
    return runs[0]


def compare_predictions(texts: list[str], pooled: Run) -> None:
    outputs = {
        "Parquet": SCRATCH / "out.parquet",
        "xlsx": SCRATCH / "out.xlsx",
        "Standard output": None,
    }
    rows = [
        [name, *run(["classify", "predict", TASK], texts, output).cells(pooled.seconds)]
        for name, output in outputs.items()
    ]
    print_markdown(["A classifier, to", "Rows/s", "Of the pooled job's rate", *PEAKS], rows)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--rows", type=int, default=100_000, help="of the larger input")
    given = flags.parse_args()
    sentences = unseen_sentences(given.data)
    texts = [sentences[row % len(sentences)] for row in range(given.rows)]
    pooled = compare_vectors(texts, given.model)

    # What the labels mean has no effect on the cost of predicting them.
    examples = sentences[-EXAMPLES:]
    labels = ["past" if "었" in text else "other" for text in examples]
    TextClassifier(given.model).fit(examples, labels).save(TASK, overwrite=True)
    compare_predictions(texts, pooled)


if __name__ == "__main__":
    main()
