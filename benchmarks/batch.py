"""`koelmo embed` against the library's own rate, and its memory at ten times the rows."""

from benchmarks.common import (
    KOELMO,
    SCRATCH,
    measured,
    parser,
    print_markdown,
    seconds,
    unseen_sentences,
)
from koelmo.model import Embedder

PART = 2000


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--rows", type=int, default=100_000, help="of the larger input")
    given = flags.parse_args()
    sentences = unseen_sentences(given.data)
    texts = [sentences[row % len(sentences)] for row in range(given.rows)]
    source, output, rows = SCRATCH / "in.txt", SCRATCH / "out.parquet", []
    command = [*KOELMO, "embed", source, output, *["--model", given.model] * bool(given.model)]
    for name, method, more in (
        ("Pooled", "embed_pooled", ["--pooling", "mean"]),
        ("Token vectors", "embed", []),
    ):
        embed = getattr(Embedder.load(given.model), method)
        library = sum(seconds(embed, texts[at : at + PART]) for at in range(0, len(texts), PART))
        peaks = []
        for count in (len(texts) // 10, len(texts)):
            source.write_text("\n".join(texts[:count]), "utf-8")
            elapsed, peak = measured([*command, *more])
            peaks.append(f"{peak:.0f}")
            size = output.stat().st_size
            output.unlink()
        rows.append(
            [
                name,
                f"{len(texts) / elapsed:,.0f}",
                f"{library / elapsed:.0%}",
                *peaks,
                f"{size / 1e6:,.0f}",
            ]
        )
    header = ["To Parquet", "Rows/s, with start-up", "Of the library's rate"]
    print_markdown([*header, "MB at a tenth of the rows", "MB at all", "Output, MB"], rows)


if __name__ == "__main__":
    main()
