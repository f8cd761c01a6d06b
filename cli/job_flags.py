"""The batch job's flags and closing line, shared by `embed` and every `predict` command."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.formats.s3 import location
from koelmo.service.batch import request

if TYPE_CHECKING:
    from koelmo.service.batch.work import Work

Input = Annotated[
    str,  # a `Path` would fold the slashes of s3://
    Argument(
        metavar="INPUT",
        help="A file of texts or a table (txt, csv, tsv, jsonl, json, parquet, xlsx or conllu), "
        "a folder of them, or - for standard input. It may be at s3://.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class JobFlags(flags.TableFlags):
    keep: Annotated[
        list[str] | None,
        Option(help="Columns to copy into the output. Write a,b or repeat the flag."),
    ] = None
    on_error: Annotated[
        request.OnError,
        Option(help="What a row that cannot be read does: stop the command, or count as empty."),
    ] = "stop"
    resume: Annotated[bool, Option("--resume", help="Continue a job that was cut off.")] = False
    overwrite: flags.Overwrite = False
    device: flags.Device = "auto"
    precision: flags.Precision = "float32"
    threads: flags.Threads = None
    engine: Annotated[
        Literal["local", "ray"], Option(help="ray writes a folder of Parquet files.")
    ] = "local"
    ray_address: Annotated[
        str | None, Option(help="A Ray cluster to join. By default, Ray starts on this machine.")
    ] = None
    actors: Annotated[
        int | None, Option(min=1, help="The most models that Ray runs. By default, all that fit.")
    ] = None

    def as_request(self, source: str, output: str | Path) -> request.Request:
        if self.engine == "local" and (self.ray_address or self.actors):
            raise typer.BadParameter("--ray-address and --actors need --engine ray")
        keep = (name.strip() for names in self.keep or [] for name in names.split(","))
        cluster = request.Cluster(self.ray_address, self.actors)
        with flags.as_bad_parameter():
            places = location(source), location(output)
        return request.Request(
            *places,
            column=self.column,
            keep=tuple(dict.fromkeys(keep)),
            reading=self.reading,
            on_error=self.on_error,
            device=self.device,
            threads=self.threads,
            cluster=cluster if self.engine == "ray" else None,
            resume=self.resume,
            overwrite=self.overwrite,
        )


def run_and_report(job: request.Request, work: "Work") -> None:
    from koelmo.service.batch.job import run_job

    outcome = run_job(job, work)
    if work.keeps_rows:
        unread = f", of which {outcome.faults:,} could not be read and are empty"
        print(f"Wrote {outcome.rows:,} rows to {job.output}{unread if outcome.faults else ''}")
    elif outcome.rows_written is not None:
        unread = f"; {outcome.faults:,} could not be read" if outcome.faults else ""
        written = f"{outcome.rows_written:,} {'rows from' if work.splits_rows else 'of'}"
        print(f"Wrote {written} {outcome.rows:,} rows to {job.output}{unread}")
