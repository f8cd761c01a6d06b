"""What the job gives to an engine, and what it gets back."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from koelmo.formats.outputs.layout import Layout
from koelmo.service.batch.journal import Journal
from koelmo.service.batch.request import OutputFormat, Request
from koelmo.service.batch.source import InputSummary, RowBlock
from koelmo.service.batch.work import Work


@dataclass(frozen=True)
class Plan:
    request: Request
    work: Work
    summary: InputSummary
    blocks: Iterator[RowBlock]  # those that the journal does not count as done
    format: OutputFormat
    layout: Layout
    journal: Journal
    folder: Path  # for unfinished work


@dataclass(frozen=True)
class Written:
    path: Path  # the finished output, still in the plan's folder
    rows: int
