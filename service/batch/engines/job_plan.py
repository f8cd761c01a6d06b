"""What the job gives to an engine, and what it gets back."""

from dataclasses import dataclass

from koelmo.formats.outputs.layout import Layout
from koelmo.formats.s3 import Location
from koelmo.service.batch.journal import Journal
from koelmo.service.batch.request import OutputFormat, Request
from koelmo.service.batch.source import InputSummary, Source
from koelmo.service.batch.work import Work


@dataclass(frozen=True)
class Plan:
    request: Request
    work: Work
    source: Source
    summary: InputSummary
    format: OutputFormat
    layout: Layout
    journal: Journal
    folder: Location  # for unfinished work


@dataclass(frozen=True)
class Written:
    path: Location  # the finished output, still in the plan's folder
    rows: int
