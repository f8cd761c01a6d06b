"""What every reader yields."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

Format = Literal["text", "csv", "tsv", "jsonl", "parquet", "xlsx", "conllu"]
TokenUnit = Literal["words", "morphemes", "characters"]


@dataclass(frozen=True)
class Reading:
    """How to read a file, where that is not to be worked out from it."""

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


@dataclass(frozen=True, slots=True)
class Row:
    """`values` follows the columns that were asked for. A blank or faulty row has None for each."""

    line: int
    values: list[Any]
    fault: str | None = None
    tokens: list[str] | None = None  # the file's own, if it has them

    @classmethod
    def empty(cls, line: int, columns: Iterable[object], fault: str | None = None) -> "Row":
        return cls(line, [None for _ in columns], fault)


def text_column(name: str | None, flag: str = "--column") -> Column:
    usual = (
        "text texts sentence sentences document doc content body review comment utterance message"
    )
    korean = "텍스트 문장 본문 내용 리뷰 후기 댓글 발화 원문"
    return Column(flag, name, (*usual.split(), *korean.split()))


def label_column(name: str | None) -> Column:
    usual = "label labels class category target intent sentiment sense"
    korean = "의미 라벨 레이블 분류 범주 정답 감정 의도"
    return Column("--label", name, (*usual.split(), *korean.split()))


def as_text(value: Any) -> str:
    """A cell as the text that its owner sees in it."""
    return "" if value is None else str(value)
