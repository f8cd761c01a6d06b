"""The `predict` command that `classify`, `tag` and `senses` share."""

import sys

import orjson
import typer

from koelmo.cli import flags
from koelmo.downstream.labelled_texts import read_texts
from koelmo.downstream.saved import Kind
from koelmo.downstream.task import load_task
from koelmo.formats.rows import Reading


def add_predict_command(commands: typer.Typer, kind: Kind) -> None:
    @commands.command()
    def predict(
        task: flags.Task,
        texts: flags.Texts,
        column: flags.Column = None,
        input_format: flags.Format = None,
        encoding: flags.Encoding = None,
        sheet: flags.Sheet = None,
        no_header: flags.NoHeader = False,
        device: flags.Device = "auto",
    ) -> None:
        """Print a line of JSON for each row."""
        read = read_texts(texts, column, Reading(input_format, encoding, not no_header, sheet))
        loaded = load_task(task, kind).run_on(device)
        model_id, results = loaded.model_id, loaded.results(read)
        for row, (text, result) in enumerate(zip(read, results, strict=True)):
            sys.stdout.buffer.write(
                orjson.dumps({"row": row, "text": text, **result, "model": model_id}) + b"\n"
            )
