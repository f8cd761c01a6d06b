import json

import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Reading, text_column
from koelmo.formats.tables import read_rows
from tests.formats.helpers import TEXTS, texts_of
from tests.samples import write_lines

OBJECTS = [{"guid": number, "sentence": text} for number, text in enumerate(TEXTS)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(OBJECTS)),
        ("a.json", json.dumps(TEXTS)),
        ("a.json", json.dumps({"version": "1", "tags": ["a"], "data": OBJECTS}, indent=1)),
        ("a.json", "\n".join(map(json.dumps, OBJECTS))),
        ("a.json", "\n".join(json.dumps(each, indent=1) for each in OBJECTS)),
        ("a.jsonl", json.dumps(OBJECTS, indent=1)),
    ],
)
def test_json_reads_the_same_however_it_is_laid_out(tmp_path, name, content):
    assert texts_of(write_lines(tmp_path / name, [content])) == TEXTS


def test_an_item_is_named_by_the_line_where_it_starts(tmp_path):
    lines = ["[", '{"text":', '"가"},', "7,", '{"text": ["나"]},', '{"text": "\\ud800"}', "]"]
    rows = read_rows(write_lines(tmp_path / "a.json", lines), [text_column(None)], Reading())
    assert [(row.line, bool(row.fault)) for row in rows] == [
        (2, False),
        (4, True),
        (5, True),
        (6, True),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"text": "가"},\n{"text": }]', "line 2: is not JSON"),
        (json.dumps({"train": OBJECTS, "test": OBJECTS}), "several arrays.*'train', 'test'"),
        ("[" * 100_000, "cannot be read as JSON"),
    ],
    ids=["broken", "two arrays", "deep"],
)
def test_a_broken_or_ambiguous_document_is_refused(tmp_path, content, message):
    with pytest.raises(FileError, match=message):
        texts_of(write_lines(tmp_path / "a.json", [content]))


def test_inner_fields_long_numbers_and_nan(tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl", [json.dumps({"text": float("nan"), "a": {"b": 2**70}})]
    )
    [row] = read_rows(path, [text_column(None), Column("--keep", "a.b")], Reading())
    assert row.values == [None, 2**70]
