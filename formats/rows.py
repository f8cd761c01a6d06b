"""What every reader yields."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

TableFormat = Literal["text", "csv", "tsv", "jsonl", "json", "parquet", "xlsx", "conllu"]
DocumentFormat = Literal[
    "srt", "vtt", "smi", "ass", "docx", "hwpx", "pdf", "epub", "html", "md", "kakaotalk"
]
Format = Literal[TableFormat, DocumentFormat]
TokenUnit = Literal["words", "morphemes", "characters"]


@dataclass(frozen=True)
class Reading:
    """The user's overrides of what is detected in a file. Jobs record these fields to resume."""

    format: Format | None = None
    encoding: str | None = None
    header: bool = True
    sheet: str | None = None


@dataclass(frozen=True)
class Column:
    """A column that the caller needs: the one that the user named, or one with a usual name."""

    flag: str  # how a user names it
    name: str | None = None
    usual_names: tuple[str, ...] = ()
    strict: bool = False  # a spreadsheet error such as #N/A is a fault here, and text elsewhere
    every: bool = False  # it stands for all the columns, and a usual name only marks the header


@dataclass(frozen=True, slots=True)
class Row:
    """`values` follows the columns that were asked for. A blank or faulty row has None for each."""

    line: int
    values: list[Any]
    fault: str | None = None
    tokens: list[str] | None = None  # the file's own, if it has them
    names: Sequence[str] = ()  # of the values, where every column of a table was asked for
    is_heading: bool = False  # then what stands above the rows comes too, as it may be text
    place: str | None = None  # in a document: "00:01:02", "page 3" or "paragraph 12"

    @classmethod
    def empty(cls, line: int, columns: Iterable[object], fault: str | None = None) -> "Row":
        return cls(line, [None for _ in columns], fault)


def typed_row(line: int, values: list[Any]) -> Row:
    """A row from a format that has types, where the first value may not be a text."""
    text = values[0] if isinstance(values[0], str) else as_plain(values[0])
    if isinstance(text, list | dict | bytes):
        return Row(line, [None, *values[1:]], f"its text is a {type(text).__name__}, not a string")
    return Row(line, values)


def text_column(name: str | None, flag: str = "--column") -> Column:
    usual = (
        "text texts sentence sentences document doc content body review comment utterance message"
    )
    korean = "텍스트 문장 본문 내용 리뷰 후기 댓글 발화 원문"
    return Column(flag, name, (*usual.split(), *korean.split()), strict=True)


def label_column(name: str | None) -> Column:
    usual = "label labels class category target intent sentiment sense"
    korean = "의미 라벨 레이블 분류 범주 정답 감정 의도"
    return Column("--label", name, (*usual.split(), *korean.split()), strict=True)


def as_text(value: Any) -> str:
    """A cell as the text that its owner sees in it."""
    if isinstance(value, str):
        return value
    value = as_plain(value)
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)


def as_plain(value: Any) -> Any:
    """A pyarrow scalar as Python values, with times as text so that they lose no digit."""
    if not isinstance(value, pa.Scalar):
        return value
    if not value.is_valid:
        return None
    if isinstance(value, pa.StructScalar):
        return {field.name: as_plain(value[index]) for index, field in enumerate(value.type)}
    if isinstance(value, pa.MapScalar):
        return [[as_plain(entry[0]), as_plain(entry[1])] for entry in value.values]
    if isinstance(value, pa.ListScalar):
        return [as_plain(item) for item in value.values]
    if isinstance(value, pa.ExtensionScalar | pa.DictionaryScalar):
        return str(value.as_py()) if value.type == pa.uuid() else as_plain(value.value)
    return _time_as_text(value) if pa.types.is_temporal(value.type) else value.as_py()


def _time_as_text(value: pa.Scalar) -> str:
    """As Python prints it where Python can hold it, and as Arrow prints it elsewhere."""
    type_ = value.type
    with suppress(OverflowError, ValueError, KeyError):  # a cast that would drop digits raises
        if pa.types.is_timestamp(type_):
            return str(value.cast(pa.timestamp("us", type_.tz)).as_py())
        if pa.types.is_duration(type_):
            return str(value.cast(pa.duration("us")).as_py())
        return str((value.cast(pa.time64("us")) if pa.types.is_time(type_) else value).as_py())
    if pa.types.is_duration(type_):
        return f"{value.value} {type_.unit}"
    with suppress(pa.ArrowException):  # this machine may lack the time zone
        return str(value.cast(pa.string()).as_py())
    return f"{value.cast(pa.timestamp(type_.unit)).cast(pa.string()).as_py()}Z"
