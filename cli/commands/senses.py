"""`koelmo senses`."""

from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from koelmo import downstream
from koelmo.cli import flags
from koelmo.cli.commands.predict import add_predict_command, add_tag_command
from koelmo.cli.commands.sense_labeller import add_labeller_commands
from koelmo.cli.printing import plain
from koelmo.formats.labelled_texts import read_texts
from koelmo.formats.rows import Reading
from koelmo.model.text.validation import checked_texts

senses = typer.Typer(
    no_args_is_help=True,
    help="Name words' dictionary senses, or learn one word's senses from examples.",
)


@senses.command("list")
def list_entries(
    word: Annotated[str, Argument(help="In its dictionary form: 은행 or 쓰다.")],
    glossary: flags.Glossary = None,
) -> None:
    """Show a word's dictionary entries: id, hanja, definitions and link."""
    from koelmo.senses.words.look_up import entries_of

    with flags.as_bad_parameter():
        checked_texts([word], "the arguments")
    for entry in entries_of(word, glossary):
        print(
            *map(plain, filter(None, [entry.id, entry.word, entry.origin, entry.part_of_speech])),
            sep="  ",
        )
        meanings = zip_longest(entry.glosses, entry.english_definitions)
        for number, (gloss, english) in enumerate(meanings, 1):
            print(f"  {number}. {plain(gloss or english or '')}")
        print(f"  {entry.link}\n" if entry.link else "")


add_tag_command(senses)


@senses.command("build")
def build(
    out: Annotated[Path, Option(help="The folder to write the sense table to.")],
    model: flags.Model = None,
    device: flags.Device = "auto",
    overwrite: flags.Overwrite = False,
) -> None:
    """Build the sense table for a model, from the bundled dictionary and labels."""
    from koelmo.senses.building.build import build_table

    model_id = build_table(out, model, device=device, overwrite=overwrite)
    print(f"Wrote a sense table for {model_id} to {out}")


@senses.command("group")
def group(
    word: Annotated[str, Argument(help="In its dictionary form: 은행 or 쓰다.")],
    texts: flags.Texts,
    groups: Annotated[
        int | None, Option(min=1, help="By default two to six, whichever fits best.")
    ] = None,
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


add_labeller_commands(senses)
add_predict_command(senses, "senses")
