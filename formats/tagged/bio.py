"""BIO files: one token per line, or one sentence per line followed by its tags."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

from koelmo.formats.errors import FileError
from koelmo.formats.rows import TokenUnit
from koelmo.formats.tagged.blocks import Block, Line, read_blocks
from koelmo.formats.tagged.columns import (
    find_tag_column,
    find_token_column,
    is_numbers,
    named_column,
)
from koelmo.formats.tagged.numbering import split_into_sentences
from koelmo.formats.tagged.schemes import Scheme, TagError, holds_tags, parse_tag, split_tags
from koelmo.formats.tagged.sentence import Sentence
from koelmo.formats.tagged.spacing import (
    CHARACTER,
    spaces_in_comments,
    with_spacing,
    with_subwords_joined,
    without_parts_of_speech,
)


def bio_sentences(
    path: Path,
    encoding: str | None = None,
    *,
    tag_column: str | None = None,
    token_column: str | None = None,
    unit: TokenUnit | None = None,
) -> tuple[list[Sentence], bool]:
    """The sentences, tagged B-X, I-X and O, and whether the file gives every word a plain tag.

    A column is given by its name in the header, or by its number from 1.
    """
    given = [name for name in (tag_column, token_column) if name and not name.isdecimal()]
    names, blocks = read_blocks(path, encoding, given)
    if not (rows := [row for block in blocks for row in block.rows]):
        return [], False
    width = _align(path, rows)
    tag_at = (
        named_column(path, names, width, tag_column, "--column")
        if tag_column
        else find_tag_column(path, names, rows, width)
    )
    if width < 2:
        raise FileError.at(path, rows[0].number, "has one column, and needs a token and a tag")
    token_at = (
        named_column(path, names, width, token_column, "--token-column")
        if token_column
        else find_token_column(path, names, rows, width, tag_at)
    )
    if token_at == tag_at:
        raise FileError(f"{path}: --token-column names the column of tags")

    if not any(row.at(token_at) for row in rows):
        raise FileError(f"{path}: column {token_at + 1}, which should hold the tokens, is empty")

    cells = [row.at(tag_at) for row in rows]
    lists = sum(count for cell, count in Counter(cells).items() if len(split_tags(cell)) > 1)
    per_line = 4 * lists > len(rows)  # a sentence per line; a rare list of tags is a mistake
    scheme = Scheme(
        chain.from_iterable(map(split_tags, cells)) if per_line else cells,
        allow_plain=tag_column is not None,
    )
    reader = _Reader(path, names, token_at, tag_at, scheme, unit)
    sentences = reader.sentence_per_line(rows) if per_line else reader.token_per_line(blocks)
    sentences = without_parts_of_speech(sentences)
    if unit != "words":
        sentences = with_subwords_joined(sentences)
    return with_spacing(path, sentences, unit), scheme.tags_every_word


def _align(path: Path, rows: list[Line]) -> int:
    """Gives the usual number of fields, and moves a tag that ends a row into the last column."""
    tagged = [row for row in rows if any(map(holds_tags, row.fields))] or rows
    [(width, _)] = Counter(len(row.fields) for row in tagged).most_common(1)
    for row in tagged:
        if len(row.fields) != width and row.spaced:
            raise FileError.at(
                path,
                row.number,
                f"has {len(row.fields)} field(s) where most lines have {width}. "
                "If a token or a sentence holds a space, put tabs between the columns.",
            )
    if all(holds_tags(row.fields[-1]) for row in tagged):
        for row in tagged:
            if 1 < len(row.fields) != width > 1:
                *others, tag = row.fields
                row.fields[:] = [*(others + [""] * width)[: width - 1], tag]
    return width


@dataclass(frozen=True)
class _Reader:
    path: Path
    names: list[str]
    token_at: int
    tag_at: int
    scheme: Scheme
    unit: TokenUnit | None

    def sentence_per_line(self, rows: list[Line]) -> list[Sentence]:
        """The tags belong to words, to characters, or to the characters other than spaces."""
        texts = [unicodedata.normalize("NFC", row.at(self.token_at)) for row in rows]
        tags = [split_tags(row.at(self.tag_at)) for row in rows]
        splits: dict[str, Callable[[str], list[str]]] = {
            "words": str.split,
            "characters": CHARACTER.findall,
            "characters other than spaces": lambda text: CHARACTER.findall("".join(text.split())),
        }
        unit = max(
            splits,
            key=lambda unit: sum(
                len(splits[unit](text)) == len(some) for text, some in zip(texts, tags, strict=True)
            ),
        )
        sentences = []
        for row, text, some in zip(rows, texts, tags, strict=True):
            if len(tokens := splits[unit](text)) != len(some):
                fault = f"has {len(tokens)} {unit} and {len(some)} tag(s)"
                raise FileError.at(self.path, row.number, fault)
            if not tokens:
                continue
            spaces = (
                None
                if unit == "words"
                else spaces_in_comments(tokens, [f"# text = {text}"]) or [False] * len(tokens)
            )
            sentences.append(self._sentence([row] * len(tokens), tokens, some, spaces))
        return sentences

    def token_per_line(self, blocks: list[Block]) -> list[Sentence]:
        blocks, word_number_at = split_into_sentences(
            self.path, blocks, self.names, self.token_at, self.unit
        )
        self._refuse_double_spacing(blocks)
        rows = [row for block in blocks for row in block.rows]
        is_space = self._space_test(rows)
        has_space_after = any("SpaceAfter=No" in cell for row in rows for cell in row.fields)
        sentences = []
        for block in blocks:
            rows = block.rows
            tokens = [" " if is_space(row) else row.at(self.token_at) or " " for row in rows]
            spaces = spaces_in_comments(tokens, block.comments)
            if spaces is None and word_number_at is not None:
                spaces = [a != b for a, b in pairwise([*(r.at(word_number_at) for r in rows), ""])]
            elif spaces is None and has_space_after:
                spaces = ["SpaceAfter=No" not in "|".join(row.fields) for row in rows]
            tags = [row.at(self.tag_at) for row in rows]
            sentences.append(self._sentence(rows, tokens, tags, spaces))
        return sentences

    def _refuse_double_spacing(self, blocks: list[Block]) -> None:
        """Every token would be a sentence. A list of names has no inside tags, and even gaps."""
        if len(blocks) < 3 or any(len(block.rows) > 1 for block in blocks):
            return
        rows = [block.rows[0] for block in blocks]
        letters = {tag.letter for row in rows if (tag := parse_tag(row.at(self.tag_at)))}
        gaps = {below.number - above.number for above, below in pairwise(rows)}
        if {"B", "I"} <= letters or {2, 4} <= gaps:
            raise FileError.at(
                self.path,
                rows[0].number + 1,
                "a blank line follows every token. Keep blank lines only between sentences.",
            )

    def _sentence(
        self, rows: list[Line], tokens: list[str], tags: list[str], spaces: list[bool] | None
    ) -> Sentence:
        """`rows` holds the line of each token."""
        try:
            bio = self.scheme.as_bio(tags)
        except TagError as error:
            fault = str(error) if tags[error.index] else f"has no tag in column {self.tag_at + 1}"
            advice = "If the tags are in another column, or have no B or I, name it with --column."
            raise FileError.at(self.path, rows[error.index].number, f"{fault}. {advice}") from None
        known = spaces is not None
        return Sentence(
            rows[0].number, tokens, bio, spaces or [True] * len(tokens), spacing_known=known
        )

    def _space_test(self, rows: list[Line]) -> Callable[[Line], bool]:
        """kmounlp/NER writes a space as _ in every column. A real _ has a part of speech."""
        width = max(len(row.fields) for row in rows)
        others = [
            column
            for column in range(width)
            if column not in (self.token_at, self.tag_at)
            and not is_numbers([row.at(column) for row in rows])
        ]
        telling = [
            column
            for column in others
            if not any(row.at(column) == "_" != row.at(self.token_at) for row in rows)
        ]
        return lambda row: (
            bool(telling) and all(row.at(c) == "_" for c in (self.token_at, *telling))
        )
