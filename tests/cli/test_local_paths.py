from pathlib import Path

import pytest
import typer

from koelmo.formats.errors import FileError
from koelmo.formats.urls import refuse_url
from tests.running import koelmo
from tests.samples import write_lines


@pytest.mark.parametrize(
    "url", ["s3://bucket/a", "GS://b", "https://example.org/a", "dbfs:/a", "simplecache::s3://b"]
)
@pytest.mark.parametrize("kind", [str, Path])
def test_a_url_is_refused_even_after_pathlib_has_folded_it(url, kind):
    with pytest.raises(FileError, match="a URL"):
        refuse_url(kind(url))


@pytest.mark.parametrize(
    "arguments",
    [
        "embed in.txt gs://bucket/out.parquet",
        "embed gs://bucket/in.txt out.parquet",
        "classify predict task in.txt gs://bucket/out.csv",
        "classify fit in.txt --out s3://bucket/task",
        "train in.txt s3://bucket/more.txt --out model",
        "train in.txt --out s3://bucket/model",
    ],
)
def test_every_command_refuses_a_url_before_any_work(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "in.txt", ["가"])
    with pytest.raises(typer.BadParameter, match=r"a URL \((s3|gs)://"):
        koelmo(*arguments.split())
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


@pytest.mark.parametrize("path", ["C:/data/in.txt", "runs/12:30/in.txt", "note:1.txt"])
def test_a_path_with_a_colon_is_no_url(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="no such file"):
        koelmo("embed", path, "out.parquet")
