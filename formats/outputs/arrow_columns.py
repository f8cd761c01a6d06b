"""Chooses an Arrow type that holds a column's values unchanged, and builds the column."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from koelmo.formats.rows import as_plain

_LARGEST_EXACT_FLOAT = 2**53


class ColumnType:
    """The type of a column that is seen a part at a time. It is text if nothing else fits."""

    def __init__(self) -> None:
        self._type = pa.null()
        self._has_long_integer = False
        self._categories: set[str | None] = set()  # of a dictionary with narrow indices

    def update(self, values: list[Any], declared: pa.DataType | None) -> None:
        """`declared` is the type that the values' file states, if it states one."""
        self._type = _common_type(self._type, _type_of(values) if declared is None else declared)
        self._has_long_integer |= any(
            isinstance(value, int) and abs(value) > _LARGEST_EXACT_FLOAT for value in values
        )
        if pa.types.is_dictionary(type_ := self._type) and type_.index_type.bit_width < 32:
            self._categories.update(as_string(value) for value in values if value is not None)
            # Each file's categories fit its indices, but those of several files may not.
            if len(self._categories) > 2 ** (type_.index_type.bit_width - 1):
                self._type = pa.dictionary(pa.int32(), type_.value_type, type_.ordered)

    def merge(self, later: "ColumnType") -> None:
        """As if this had also seen the values that `later` saw."""
        self._has_long_integer |= later._has_long_integer
        self._categories |= later._categories
        self.update([], later._type)

    def result(self) -> pa.DataType:
        would_round = self._has_long_integer and pa.types.is_floating(self._type)
        return pa.string() if would_round else self._type


def _type_of(values: list[Any]) -> pa.DataType:
    """Mixed kinds of value, JSON objects and integers past 64 bits are stored as text."""
    kinds = {type(value) for value in values if value is not None}
    if any(map(_holds_object, values)) or (len(kinds) > 1 and kinds != {int, float}):
        return pa.string()
    try:
        return pa.array(values).type
    except (pa.ArrowException, OverflowError):
        return pa.string()


def _holds_object(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_object, value)))


def _common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    try:
        schemas = [pa.schema({"value": type_}) for type_ in (one, other)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def as_array(values: Sequence[Any], type_: pa.DataType) -> pa.Array:
    """`values` are Python's own, or Arrow scalars where Python cannot hold them exactly."""
    if isinstance(values, pa.Array):
        return values
    if type_ == pa.string():
        return pa.array(map(as_string, values), type_)
    if all(value is None for value in values):
        return pa.nulls(len(values), type_)
    if not any(isinstance(value, pa.Scalar) for value in values):
        return pa.array(values, type_)
    # `pa.array` cannot build nested extension types from scalars, and reorders dictionaries.
    return pa.concat_arrays(
        [
            pa.repeat(value, 1).cast(type_)
            if isinstance(value, pa.Scalar)
            else as_array([value], type_)
            for value in values
        ]
    )


def as_string(value: Any) -> str | None:
    """A value for a text column. Lists, objects and booleans are written as JSON."""
    if isinstance(value := as_plain(value), dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)
