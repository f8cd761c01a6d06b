"""The `predict` command that `classify`, `tag` and `senses` share."""

import sys
from typing import Any

import orjson
import typer

from koelmo.cli import flags
from koelmo.downstream.labelled_texts import read_texts
from koelmo.formats.rows import Reading


def add_predict_command(commands: typer.Typer, results_of: Any) -> None:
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
        model_id, results = results_of(task, read, device)
        for row, (text, result) in enumerate(zip(read, results, strict=True)):
            sys.stdout.buffer.write(
                orjson.dumps({"row": row, "text": text, **result, "model": model_id}) + b"\n"
            )
