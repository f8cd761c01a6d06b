"""`koelmo embed`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.formats.rows import Reading
from koelmo.model.config import Pooling, Precision
from koelmo.model.options import Options, Unit
from koelmo.service.batch.request import Cluster, OnError, Request, output_format


def embed(
    source: Annotated[
        Path,
        Argument(
            metavar="INPUT",
            help="A .txt, .csv, .tsv, .jsonl, .parquet, .xlsx or .conllu file, a folder, or -.",
        ),
    ],
    output: Annotated[Path, Argument(help="A .parquet, .jsonl, .npy or .h5 file.")],
    column: flags.Column = None,
    keep: Annotated[
        list[str] | None, Option(help="Carry these columns through: a,b or one flag each.")
    ] = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    on_error: Annotated[OnError, Option(help="skip leaves an unreadable row empty.")] = "stop",
    layer: flags.Layer = None,
    merge: flags.Merge = "concat",
    alpha: Annotated[float, Option(help="The forward share of a weighted merge.")] = 0.5,
    unit: Annotated[Unit | None, Option(help="Left out, token; for HDF5, word.")] = None,
    normalize: Annotated[bool, Option("--normalize", help="Scale vectors to unit length.")] = False,
    pooling: Annotated[Pooling | None, Option(help="One vector a row, not one a token.")] = None,
    dtype: Annotated[
        Literal["float32", "float16"], Option(help="Of the stored numbers.")
    ] = "float32",
    resume: Annotated[bool, Option("--resume", help="Go on with a job that was cut off.")] = False,
    overwrite: flags.Overwrite = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
    threads: flags.Threads = None,
    precision: Annotated[Precision, Option(help=flags.INT8_HELP)] = "float32",
    engine: Annotated[
        Literal["local", "ray"], Option(help="ray writes a folder of Parquet.")
    ] = "local",
    ray_address: Annotated[
        str | None, Option(help="A cluster to join. Left out, Ray starts here.")
    ] = None,
    actors: Annotated[
        int | None, Option(min=1, help="Ray's models. Left out, as many as fit.")
    ] = None,
) -> None:
    """Embed a file or a folder of texts: a row out for each row in."""
    if engine == "local" and (ray_address or actors):
        raise typer.BadParameter("--ray-address and --actors need --engine ray")
    if not 0 <= alpha <= 1:
        raise typer.BadParameter("it must be from 0 to 1", param_hint="--alpha")
    # An HDF5 file holds no tokens, so its vectors must line up with the words of the input.
    by_word = engine == "local" and output_format(output) == "hdf5" and not pooling
    unit = unit or ("word" if by_word else "token")
    request = Request(
        input=source,
        output=output,
        column=column,
        keep=tuple(
            dict.fromkeys(name.strip() for names in keep or [] for name in names.split(","))
        ),
        reading=Reading(input_format, encoding, not no_header, sheet),
        on_error=on_error,
        options=Options(flags.parse_layer(layer), merge, alpha, unit, normalize),
        pooling=pooling,
        dtype=dtype,
        model=model,
        device=device,
        threads=threads,
        precision=precision,
        cluster=Cluster(ray_address, actors) if engine == "ray" else None,
        resume=resume,
        overwrite=overwrite,
    )
    from koelmo.service.batch.job import run_job

    summary = run_job(request)
    skipped = (
        f", of which {summary.faults:,} could not be read and are empty" if summary.faults else ""
    )
    print(f"Wrote {summary.rows:,} rows to {output}{skipped}")
