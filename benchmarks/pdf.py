"""How well a PDF's lines are joined again, in what LibreOffice and Chromium write.

It needs `soffice`, `chromium`, and a file with a paragraph of Korean prose on each line.
"""

import argparse
import html
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

from benchmarks.common import print_markdown
from koelmo.formats.documents.pdf.lines import page_lines
from koelmo.formats.rows import Reading, text_column
from koelmo.formats.tables import read_rows
from koelmo.formats.text import read_lines

PARAGRAPHS = 60
WRITERS = {
    "LibreOffice": ("soffice", ""),
    "LibreOffice, text marked as Korean": ("soffice", 'lang="ko-KR"'),
    "Chromium": ("chromium", ""),
    "Chromium, `word-break: keep-all`": ("chromium", 'style="word-break: keep-all"'),
}


def written(program: str, attributes: str, paragraphs: list[str], folder: Path) -> Path:
    page, pdf = folder / "text.html", folder / "text.pdf"
    body = "".join(f"<p {attributes}>{html.escape(text)}</p>" for text in paragraphs)
    page.write_text(f'<meta charset="utf-8"><body>{body}', "utf-8")
    flags = {
        "soffice": ["--infilter=HTML (StarWriter)", "--convert-to", "pdf", "--outdir", str(folder)],
        "chromium": ["--no-sandbox", "--disable-background-networking", f"--print-to-pdf={pdf}"],
    }[program]
    subprocess.run([program, "--headless", *flags, page], check=True, capture_output=True)
    return pdf


def ends(pieces: list[str]) -> set[int]:
    """Where each piece ends, counted in the characters that are not spaces."""
    return set(accumulate(len("".join(piece.split())) for piece in pieces))


def counts(pdf: Path, paragraphs: list[str]) -> tuple[int, int, int, int]:
    """Wraps, those in mid-word, those joined rightly, and paragraphs that came out whole."""
    found = [row.values[0] for row in read_rows(pdf, [text_column(None)], Reading())]
    lines = [line.text for page, _ in page_lines(pdf) for line in page]
    kept = "".join("".join(found).split())
    assert kept == "".join("".join(paragraphs).split()), "text was lost or added"
    wraps = ends([line for line in lines if "".join(line.split()) in kept]) - ends(paragraphs)
    true, read = (ends(" ".join(texts).split()) for texts in (paragraphs, found))
    whole = {"".join(text.split()) for text in found} & {"".join(t.split()) for t in paragraphs}
    return len(wraps), len(wraps - true), len(wraps - (true ^ read)), len(whole)


def prose(path: Path) -> Iterator[str]:
    """Short lines are put together, so that a paragraph fills several lines of a page."""
    paragraph = ""
    for line in read_lines(path):
        if line.isprintable() and len(paragraph := " ".join(f"{paragraph} {line}".split())) > 200:
            yield paragraph
            paragraph = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prose", type=Path)
    paragraphs, rows = list(islice(prose(parser.parse_args().prose), PARAGRAPHS)), []
    for writer, (program, attributes) in WRITERS.items():
        with tempfile.TemporaryDirectory() as folder:
            pdf = written(program, attributes, paragraphs, Path(folder))
            wraps, in_words, right, whole = counts(pdf, paragraphs)
        shares = in_words / wraps, right / wraps, whole / len(paragraphs)
        rows.append([writer, wraps, *(f"{share:.0%}" for share in shares)])
    names = ["Written by", "Wraps", "In mid-word", "Joined rightly", "Whole paragraphs"]
    print_markdown(names, rows)


if __name__ == "__main__":
    main()
