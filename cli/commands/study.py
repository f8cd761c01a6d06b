"""`koelmo read` and `koelmo vocab`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.printing import print_table
from koelmo.formats.atomic import write_atomically
from koelmo.formats.errors import FileError

if TYPE_CHECKING:
    from koelmo.formats.searched_texts import SearchedTexts, TextRow
    from koelmo.senses.results import Word

_MAX_PAGE_CHARACTERS = 3_000_000
_LONGEST_MEANING = 40  # characters, on the terminal


@dataclass(frozen=True, kw_only=True)
class _Flags(flags.TableFlags):
    grammar: Annotated[bool, Option("--grammar", help="Particles and endings too.")] = False
    glossary: flags.Glossary = None
    table: flags.SenseTable = None
    overwrite: flags.Overwrite = False
    device: flags.Device = "auto"
    threads: flags.Threads = None

    def texts(self, inputs: list[Path]) -> "SearchedTexts":
        from koelmo.formats.searched_texts import SearchedTexts

        return SearchedTexts(inputs, self.column, self.reading)

    def tagged(self, rows: "Iterable[TextRow]") -> "Iterator[tuple[TextRow, list[Word]]]":
        from tqdm import tqdm

        from koelmo.senses.sense_tagger import SenseTagger
        from koelmo.senses.study.passages import tagged_passages

        tagger = SenseTagger.load(
            self.table,
            glossary=self.glossary,
            grammar=self.grammar,
            device=self.device,
            threads=self.threads,
        )
        return tagged_passages(
            tqdm(rows, "Reading", unit=" rows", leave=False, disable=None), tagger
        )


@flags.grouped
def read(
    source: Annotated[
        Path, Argument(metavar="INPUT", help="A text, subtitles, a document or a table.")
    ],
    output: Annotated[Path, Argument(metavar="OUTPUT.html")],
    title: Annotated[str | None, Option(help="By default, the input's name.")] = None,
    *,
    given: _Flags,
) -> None:
    """Write an offline page of a text, in which every word opens its meaning there."""
    from koelmo.formats.folders import printable
    from koelmo.senses.study.reading_page import reading_page

    _check_output(output, (".html", ".htm"), [source], overwrite=given.overwrite)
    rows, size, texts = [], 0, given.texts([source])
    for row in _rows_of(texts, [output]):
        rows.append(row)
        if (size := size + len(row.text)) > _MAX_PAGE_CHARACTERS:
            raise FileError(
                f"{source}: a page holds {_MAX_PAGE_CHARACTERS:,} characters. Split it."
            )
    name = printable(Path((output if str(source) == "-" else source.resolve()).stem))
    write_atomically(
        output, reading_page(title or name, given.tagged(rows)).encode(errors="replace")
    )
    print(f"Wrote {printable(output)}")
    _check_all_read(texts)


@flags.grouped
def vocab(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .csv, .xlsx, .jsonl or .apkg (Anki) file.")
    ] = None,
    level: Annotated[
        list[str] | None,
        Option(help="초급, 중급, 고급, their English names, or ungraded. Write a,b for several."),
    ] = None,
    known: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Words to leave out, or an earlier list. Repeatable."),
    ] = None,
    min_count: Annotated[int, Option(min=1, help="Leave out what is used less often.")] = 1,
    min_confidence: Annotated[
        float, Option(min=0, max=1, help="Do not count a use that is less certain.")
    ] = 0.0,
    *,
    given: _Flags,
) -> None:
    """List the vocabulary of some texts by definition, and their share at each level."""
    from koelmo.formats.folders import printable
    from koelmo.formats.outputs.small_table import table_file
    from koelmo.formats.searched_texts import SearchedTexts
    from koelmo.model.text.morphemes import composed
    from koelmo.senses.study.deck import anki_deck
    from koelmo.senses.study.vocabulary import (
        LEVEL_NAMES,
        NO_ENTRY,
        Item,
        KnownWords,
        vocabulary_of,
    )

    known = known or []
    if out:
        suffixes = (".csv", ".xlsx", ".jsonl", ".apkg")
        _check_output(out, suffixes, inputs + known, overwrite=given.overwrite)
    typed = {name.strip().lower() for names in level or [] for name in names.split(",")}
    if wrong := typed - {*LEVEL_NAMES, *LEVEL_NAMES.values()}:
        names = ", ".join(filter(None, chain(*LEVEL_NAMES.items())))
        raise typer.BadParameter(f"{min(wrong)!r} is none of {names}", param_hint="--level")
    levels = [key for key, name in LEVEL_NAMES.items() if not typed or typed & {key, name}]
    known_words = KnownWords(known_texts := SearchedTexts(known))
    if known_texts.failed:
        raise typer.Exit(1)

    texts = given.texts(inputs)
    rows = _rows_of(texts, [*known, *filter(None, [out])])
    composed_rows = (row._replace(text=composed(row.text)) for row in rows)
    every, words = vocabulary_of(given.tagged(composed_rows), min_confidence)
    items = [
        i for i in every if i.level in levels and i.count >= min_count and i not in known_words
    ]
    if out:
        if (suffix := out.suffix.lower()) == ".apkg":
            write_atomically(out, anki_deck(printable(Path(out.stem)), items))
        else:
            write_atomically(out, table_file(suffix, list(Item.__annotations__), map(vars, items)))
        print(f"Wrote {len(items):,} of {len(every):,} definitions to {printable(out)}\n")
    elif items:
        lines = [
            [f"{i.count:,}", i.lemma, i.origin or "", i.level or "", _shortened(i.meaning)]
            for i in items
        ]
        print_table([["Count", "Word", "Origin", "Level", "Meaning"], *lines, [""] * 5])
    if total := words.total():
        shares = [
            [f"{name} {korean or ''}", f"{words[name]:,}", f"{words[name] / total:.1%}"]
            for korean, name in (*LEVEL_NAMES.items(), (None, NO_ENTRY))
        ]
        print_table([["Level", "Words", "Share"], *shares])
    else:
        print("Only Korean words are counted, and the input has none.")
    _check_all_read(texts)


def _check_output(
    output: Path, suffixes: tuple[str, ...], inputs: list[Path], *, overwrite: bool
) -> None:
    """Before the work, which may be long."""
    if output.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"{output} must end in {' or '.join(suffixes)}")
    if output.resolve() in map(Path.resolve, inputs):
        raise typer.BadParameter(f"{output} is also an input. Name another output.")
    if output.is_dir() or not output.parent.is_dir():
        raise typer.BadParameter(f"{output} must be a file in a folder that exists")
    flags.check_unused(output, overwrite=overwrite)


def _rows_of(texts: "SearchedTexts", left_out: list[Path]) -> "Iterator[TextRow]":
    """Without the command's other files, where a folder holds them."""
    others = set(map(Path.resolve, left_out))
    is_other = cache(lambda file: Path(file).resolve() in others)
    rows = (row for row in texts if not is_other(row.file))
    if not (first := list(islice(rows, 1))):
        raise typer.Exit(1) if texts.failed else FileError("the input holds no text")
    return chain(first, rows)


def _check_all_read(texts: "SearchedTexts") -> None:
    if texts.failed:
        raise FileError("some of the input could not be read, and is left out")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_MEANING else text[: _LONGEST_MEANING - 1] + "…"
