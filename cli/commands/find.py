"""`koelmo find`."""

from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.failures import reported
from koelmo.formats.rows import Reading
from koelmo.service.batch.request import OnError

_NO_MATCH, _ERROR = 1, 2  # exit statuses, as grep's


def find(
    word: Annotated[str, Argument(help="In its dictionary form: 은행 or 쓰다.")],
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Files, folders, or - for standard input."),
    ],
    sense: Annotated[
        str | None, Option(help="An entry's id or hanja; or a definition, as 85871.1 or by a word.")
    ] = None,
    like: Annotated[
        list[str] | None, Option(help="A sentence with the word in the wanted sense. Repeatable.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print each use as a line of JSON.")] = False,
    min_confidence: Annotated[
        float, Option(min=0, max=1, help="With --sense or --like: how sure a match must be.")
    ] = 0.5,
    thorough: Annotated[
        bool, Option("--thorough", help="Read every line, to find rare misspellings too.")
    ] = False,
    glossary: flags.Glossary = None,
    table: flags.SenseTable = None,
    column: flags.Column = None,
    input_format: flags.Format = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    no_header: flags.NoHeader = False,
    on_error: Annotated[
        OnError, Option(help="With skip, a row that cannot be read does not make the status 2.")
    ] = "stop",
    device: flags.Device = "auto",
    precision: flags.Precision = "float32",
    threads: flags.Threads = None,
) -> None:
    """Find the uses of a word in one sense. With no sense, count its uses by sense.

    The exit status is 0 on a match, 1 on none, and 2 on an error.
    """
    if sense is not None and like:
        raise typer.BadParameter("give either --sense or --like, not both")
    with reported(_ERROR):
        from koelmo.cli import concordance
        from koelmo.formats.searched_texts import SearchedTexts
        from koelmo.model.text.validation import checked_texts
        from koelmo.senses.search.matches import Search
        from koelmo.senses.sense_tagger import SenseTagger

        with flags.as_bad_parameter():
            checked_texts([word, sense or "", *(like or [])], "the arguments")
        reading = Reading(input_format, encoding, not no_header, sheet)
        texts = SearchedTexts(inputs, column, reading, skips_bad_rows=on_error == "skip")
        first = list(islice(rest := iter(texts), 1))
        if texts.failed and not first:  # as with a wrong path: spare the user the slow start
            raise typer.Exit(_ERROR)
        rows = chain(first, rest)
        tagger = SenseTagger.load(
            table, glossary=glossary, device=device, threads=threads, precision=precision
        )
        search = Search(word, tagger, sense, like, min_confidence, thorough)
        hits = search.matches(rows, lambda batch: [row.text for row in batch])
        as_text = (
            concordance.print_counts if sense is None and not like else concordance.print_lines
        )
        count = (concordance.print_json if as_json else as_text)(hits)
    if texts.failed or not count:
        raise typer.Exit(_ERROR if texts.failed else _NO_MATCH)
