"""The user's corpus: which files, how often each is drawn, and their lines."""

import heapq
import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path

from koelmo.formats.folders import find_files
from koelmo.formats.header import ROWS_SEARCHED
from koelmo.formats.lines import disguise_of
from koelmo.formats.rows import Reading, as_text, text_column
from koelmo.formats.tables import (
    JSON_SUFFIXES,
    SUFFIXES,
    filled_rows,
    is_document,
    is_plain_text,
    is_table,
    text_lines,
)
from koelmo.formats.text import TEXT_SUFFIXES, read_lines
from koelmo.training.checksums import file_checksum
from koelmo.training.errors import TrainingError

logger = logging.getLogger(__name__)

_LONGEST_LINE = 2000


@dataclass(frozen=True)
class SourceRecord:
    """What a run remembers of a file, to tell on a resume whether it is the same."""

    name: str
    weight: float
    sha256: str


@dataclass(frozen=True)
class Source:
    path: Path
    weight: float = 1.0
    encoding: str | None = None
    column: str | None = None
    max_lines: int | None = None
    is_document: bool = False

    def record(self) -> SourceRecord:
        name = self.path.name.encode(errors="surrogateescape").decode(errors="replace")
        return SourceRecord(name, self.weight, file_checksum(self.path))

    def lines(self) -> Iterator[str]:
        """Lines with text. A very long one comes in parts, cut at a space where it has one."""
        return islice(self._all_lines(), self.max_lines)

    @cached_property
    def is_table(self) -> bool:
        reading = Reading(encoding=self.encoding)
        return not (self.is_document or is_plain_text(self.path, self.column, reading))

    def _texts(self) -> Iterator[str]:
        if not self.is_table:
            return (text_lines if self.is_document else read_lines)(self.path, self.encoding)
        reading = Reading(None if is_table(self.path) else "tsv", self.encoding)
        rows = filled_rows(self.path, [text_column(self.column)], reading)
        return (line for row in rows for line in as_text(row.values[0]).splitlines())

    def _all_lines(self) -> Iterator[str]:
        for line in self._texts():
            start = 0
            while start < len(line):
                end = start + _LONGEST_LINE
                if end < len(line) and (space := line.rfind(" ", start + 1, end)) > 0:
                    end = space
                if part := line[start:end].strip():
                    yield part
                start = end


def weight_of(name: str, weights: Mapping[str, float]) -> float:
    """`weights` maps file-name patterns to weights; the first pattern that matches counts."""
    return next((weight for pattern, weight in weights.items() if fnmatchcase(name, pattern)), 1.0)


def find_sources(
    paths: Sequence[Path],
    weights: Mapping[str, float],
    encoding: str | None = None,
    max_lines: int | None = None,
    column: str | None = None,
) -> list[Source]:
    """Each file gets its weight from `weight_of`, and one of weight 0 is left out."""
    # Unless a column is named, tables beside text files are taken for their index or labels.
    suffixes = TEXT_SUFFIXES if column is None else SUFFIXES
    files = find_files(paths, suffixes, fallback=SUFFIXES + JSON_SUFFIXES)
    for pattern in weights:
        if not any(fnmatchcase(file.name, pattern) for file in files):
            raise TrainingError(f"--weight {pattern}: no corpus file has such a name")

    sources, named = [], set(paths)
    for file in files:
        weight = weight_of(file.name, weights)
        is_named_document = file in named and is_document(file, Reading(encoding=encoding))
        source = Source(file, weight, encoding, column, max_lines, is_named_document)
        if next(source.lines(), None) is None:
            logger.warning("%s holds no text and is skipped", file)
        elif weight > 0:
            sources.append(source)
            _warn_if_disguised(source)
    if not sources:
        raise TrainingError(f"there is no text to train on in {', '.join(map(str, paths))}")
    if column is not None and not any(source.is_table for source in sources):
        raise TrainingError(f"--column {column}: no corpus file is a table with such a column")
    return sources


def _warn_if_disguised(source: Source) -> None:
    if source.is_table or source.is_document:
        return
    top = list(islice(source.lines(), ROWS_SEARCHED))
    if disguise := disguise_of(top, text_column(source.column)):
        logger.warning(
            "%s looks like %s, but each whole line is read as a text. To train on one column, "
            "name it with --column. A table needs a header, and JSON a name that ends in .json.",
            source.path,
            disguise.looks_like,
        )


def sample_lines(sources: Sequence[Source], count: int, seed: int) -> list[str]:
    """A weighted sample of all lines, in one pass and in the memory of the sample alone."""
    rng = random.Random(seed)
    keyed = ((rng.expovariate(s.weight), line) for s in sources for line in s.lines())
    return [line for _, line in heapq.nsmallest(count, keyed)]
