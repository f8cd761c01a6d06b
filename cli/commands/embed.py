"""`koelmo embed`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.job_flags import Input, JobFlags, run_and_report
from koelmo.model.config import Pooling
from koelmo.model.folder import ModelFolder
from koelmo.model.options import Options, Unit


@flags.grouped
def embed(
    source: Input,
    output: Annotated[
        str, Argument(metavar="OUTPUT", help="A .parquet, .jsonl, .npy or .h5 file, or s3://.")
    ],
    layer: flags.Layer = None,
    merge: flags.Merge = "concat",
    alpha: Annotated[
        float, Option(help="The forward direction's share in a weighted merge.")
    ] = 0.5,
    unit: Annotated[
        Unit | None, Option(help="What gets a vector. By default a token, or for HDF5 a word.")
    ] = None,
    normalize: Annotated[bool, Option("--normalize", help="Scale vectors to unit length.")] = False,
    pooling: Annotated[
        Pooling | None, Option(help="Write one vector per row instead of one per token.")
    ] = None,
    dtype: Annotated[
        Literal["float32", "float16"], Option(help="The type of the stored numbers.")
    ] = "float32",
    model: flags.Model = None,
    *,
    job: JobFlags,
) -> None:
    """Embed a file or a folder of texts, writing one row per input row."""
    from koelmo.service.batch.vectors import VectorWork

    request = job.as_request(source, output)
    if not 0 <= alpha <= 1:
        raise typer.BadParameter("it must be from 0 to 1", param_hint="--alpha")
    # An HDF5 file holds no tokens, so its vectors must line up with the words of the input.
    unit = unit or ("word" if request.format == "hdf5" and not pooling else "token")
    options = Options(flags.parse_layer(layer), merge, alpha, unit, normalize)
    run_and_report(request, VectorWork(ModelFolder(model), options, pooling, dtype, job.precision))
