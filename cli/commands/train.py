"""The commands that write a model folder: `train`, `export` and `import-elmo`."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.score_flags import HomonymTable, LabelledTables, Only, Skip
from koelmo.formats.text import read_lines
from koelmo.formats.urls import refuse_url
from koelmo.model.config import Cell
from koelmo.model.folder import ModelFolder
from koelmo.training.recipe import Budget, Preset, Recipe

ModelOut = Annotated[Path, Option(help="The model folder to write.")]
Name = Annotated[
    str | None, Option(help="The first part of the model's id. Default: the folder's name.")
]


def train(
    out: Annotated[
        Path, Option(help="The model folder to write. Checkpoints go in its run/ subfolder.")
    ],
    corpus: Annotated[
        list[Path] | None,
        Argument(help=".txt, .txt.gz or .txt.xz files, folders of them, or tables."),
    ] = None,
    preset: Annotated[
        Preset | None,
        Option(help="The model's size. base (the default) is the bundled one's; tiny is a trial."),
    ] = None,
    epochs: Annotated[
        float | None,
        Option(help="Total epochs, over all resumes. Default: 1, unless --minutes is given."),
    ] = None,
    minutes: Annotated[
        float | None,
        Option(help="Total training time, over all resumes. Preparing the corpus does not count."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out.")] = False,
    overwrite: flags.Overwrite = False,
    start: Annotated[
        str | None, Option("--from", help="Continue from this model folder, or from 'bundled'.")
    ] = None,
    new_words: Annotated[
        int | None,
        Option(min=0, help="With --from: add at most this many of your words. Default: 5,000."),
    ] = None,
    senses: Annotated[
        Path | None,
        Option(help="Learn sense prototypes from a table of word, sense, text, start, end."),
    ] = None,
    evaluate: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="End with scores on these sets, as `koelmo evaluate` does."),
    ] = None,
    only: Only = None,
    skip: Skip = None,
    homonyms: HomonymTable = None,
    classify: LabelledTables = None,
    weight: Annotated[
        list[str] | None,
        Option(
            metavar="PATTERN=N",
            help="Read the files whose names match PATTERN N times per epoch. Repeatable.",
        ),
    ] = None,
    encoding: flags.Encoding = None,
    column: flags.Column = None,
    cell: Annotated[Cell | None, Option(help="The recurrent cell.")] = None,
    depth: Annotated[int | None, Option(help="Layers in each direction's stack.")] = None,
    width: Annotated[
        int | None, Option(help="Dimensions per direction. A token's vector has twice as many.")
    ] = None,
    hidden: Annotated[int | None, Option(help="Hidden units per recurrent layer.")] = None,
    filters: Annotated[int | None, Option(help="Filters in the character CNN.")] = None,
    vocabulary: Annotated[
        int | None, Option(help="The largest vocabulary size, in pieces.")
    ] = None,
    batch_tokens: Annotated[int | None, Option(help="Tokens per batch, in each process.")] = None,
    learning_rate: Annotated[float | None, Option(help="Adam's peak learning rate.")] = None,
    seed: Annotated[
        int | None,
        Option(help="The random seed for the initial weights and the order of the data."),
    ] = None,
    device: flags.Device = "auto",
    precision: Annotated[
        Literal["auto", "float32", "mixed"],
        Option(help="auto uses mixed precision where the hardware is fast at it."),
    ] = "auto",
    threads: flags.Threads = None,
    checkpoint_seconds: Annotated[
        float | None,
        Option(
            min=0,
            help="Seconds between checkpoints. By default, saving takes about 1% of the time.",
        ),
    ] = None,
) -> None:
    """Train a model on your own text. Settings that are left out come from the preset."""
    settings = {k: v for k, v in locals().items() if k in Recipe.model_fields and v is not None}
    Recipe(**settings)  # refuses a bad value before anything slow happens
    budget = None if epochs is minutes is None else Budget(epochs=epochs, minutes=minutes)
    if start:
        refuse_url(start)
    weights = dict(map(_parse_weight, weight or []))

    from koelmo.cli.before_and_after import BeforeAndAfter, chosen_sets
    from koelmo.formats.sense_uses import read_sense_uses
    from koelmo.training import run
    from koelmo.training.loop.hardware import Hardware
    from koelmo.training.plan import Request

    request = Request(
        corpus=corpus or [],
        out=out,
        preset=preset,
        settings=settings,
        budget=budget,
        weights=weights,
        encoding=encoding,
        column=column,
        start=ModelFolder(None if start == "bundled" else start) if start else None,
        max_new_words=new_words,
        senses=read_sense_uses(senses, "--senses") if senses else (),
        resume=resume,
        overwrite=overwrite,
        checkpoint_seconds=checkpoint_seconds,
    )
    comparison = BeforeAndAfter(
        request.start, chosen_sets(evaluate, only, skip, homonyms, classify)
    )
    if manifest := run.train(request, Hardware.choose(device, precision, threads)):
        print(f"Wrote {manifest.id} to {out}")
        comparison.show(out, threads)


def _parse_weight(text: str) -> tuple[str, float]:
    pattern, _, number = text.rpartition("=")
    try:
        if pattern and 0 <= float(number) < math.inf:
            return pattern, float(number)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not PATTERN=N, such as 'news*=3'", param_hint="--weight")


def export(
    checkpoint: Annotated[Path, Argument(help="A checkpoint, or the --out folder of its run.")],
    out: ModelOut,
    name: Name = None,
    notes: Annotated[
        Path | None,
        Option(help="A Markdown file to add to the model card, such as credits and a licence."),
    ] = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Convert a checkpoint to a model folder, and check its vectors against torch."""
    from koelmo.training.export import exporter

    text = "\n".join(read_lines(notes)) if notes else ""
    manifest = exporter.export(checkpoint, out, name=name, notes=text, overwrite=overwrite)
    print(f"Wrote {manifest.id} to {out}")


def import_elmo(
    options: Annotated[Path, Argument(help="bilm-tf's options.json.")],
    weights: Annotated[Path, Argument(help="bilm-tf's weights.hdf5.")],
    out: ModelOut,
    name: Name = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Convert original ELMo weights to a model folder."""
    from koelmo.training.elmo import importer

    manifest = importer.import_elmo(options, weights, out, name=name, overwrite=overwrite)
    print(f"Wrote {manifest.id} to {out}")
