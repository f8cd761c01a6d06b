"""`koelmo senses`."""

from collections import defaultdict
from typing import Annotated

import typer
from typer import Argument, Option

from koelmo import downstream
from koelmo.cli import flags
from koelmo.cli.commands.predict import add_predict_command
from koelmo.cli.printing import plain
from koelmo.downstream.labelled_texts import read_labelled, read_texts
from koelmo.formats.rows import Reading

senses = typer.Typer(no_args_is_help=True, help="Label or group the senses of one word.")


@senses.command("fit")
def fit_senses(
    word: Annotated[str, Argument(help="Without a particle: 은행, not 은행에.")],
    table: flags.LabelledTable,
    out: flags.TaskOut,
    column: flags.Column = None,
    label: flags.Label = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
    overwrite: flags.Overwrite = False,
) -> None:
    """Learn a word's senses from a few labelled sentences."""
    examples = defaultdict(list)
    reading = Reading(input_format, encoding, not no_header, sheet)
    for text, sense in zip(*read_labelled(table, column, label, reading), strict=True):
        examples[sense].append(text)
    downstream.SenseLabeller(word, model, device=device).fit(examples).save(
        out, overwrite=overwrite
    )
    print(f"Saved {len(examples)} senses of {word} to {out}")


@senses.command("group")
def group(
    word: Annotated[str, Argument(help="Without a particle.")],
    texts: flags.Texts,
    groups: Annotated[int | None, Option(min=1, help="Left out, two to six.")] = None,
    show: Annotated[int, Option(min=1, help="Typical sentences for each group.")] = 3,
    column: flags.Column = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
) -> None:
    """Group a word's occurrences with no examples, and show typical sentences."""
    read = read_texts(texts, column, Reading(input_format, encoding, not no_header, sheet))
    found = downstream.group_senses(word, read, groups, model=model, device=device)
    for number, members in enumerate(found, 1):
        print(f"Group {number}: {len(members):,} occurrence(s)")
        for text in list(dict.fromkeys(member.text for member in members))[:show]:
            print(f"  {plain(text)}")


add_predict_command(senses, "senses")
