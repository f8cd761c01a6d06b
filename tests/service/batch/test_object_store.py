"""The local engine on s3://, against MinIO."""

import gzip
import io
import json
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from koelmo.formats import s3
from koelmo.formats.errors import FileError
from koelmo.service.batch.request import JobError
from tests.object_store import UNREACHABLE
from tests.service.batch.helpers import LINES, LengthTask, rows_of

pytestmark = pytest.mark.slow

TEXT = "\n".join(LINES * 2).encode()
_numbers = count()


@pytest.fixture
def at(store, monkeypatch, small_blocks):
    """A new folder in the store, which holds `in.txt`."""
    for name, value in store.env.items():
        monkeypatch.setenv(name, value)
    store.write(f"{(folder := f'bucket/작업 {next(_numbers)}')}/in.txt", TEXT)
    return folder


def stored_rows(store, output):
    names = store.names(output)
    assert "_SUCCESS" in names
    if output.endswith(".parquet"):
        return pq.read_table(output, filesystem=store.files).to_pylist()
    lines = b"".join(store.read(f"{output}/{name}") for name in names).splitlines()
    return list(map(json.loads, lines))


def after(calls, action):
    """A function that does `action` at that call, and nothing at the others."""
    counter = count(1)
    return lambda *_: action() if next(counter) == calls else None


def cut_off():
    raise ConnectionError("cut off")


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
def test_a_folder_in_the_store_gives_the_rows_of_a_local_one(embed, store, at, output, caplog):
    pq.write_table(pa.table({"text": LINES}), table := io.BytesIO(), row_group_size=3)
    Path("in/하위").mkdir(parents=True)
    for name, content in {
        "a.parquet": table.getvalue(),
        "b.txt.gz": gzip.compress(TEXT),
        "하위/c.csv": "문장\n배".encode("cp949"),
        "하위.txt": b"a",
        "_SUCCESS": b"",
    }.items():
        Path("in", name).write_bytes(content)
        store.write(f"{at}/in/{name}", content)
    embed("in", output)
    embed(*(job := (f"s3://{at}/in/", f"s3://{at}/{output}")))
    embed(job[0], f"fetched-{output}")
    here, there, fetched = (
        [row | {"koelmo": 0} for row in rows]  # the record names the input's checksums
        for rows in (rows_of(output), stored_rows(store, job[1][5:]), rows_of(f"fetched-{output}"))
    )
    assert here == there == fetched
    assert not store.names(f"{at}/{output}.partial")

    with pytest.raises(SystemExit, match=r"exists\. Pass --overwrite"):
        embed(*job)
    with caplog.at_level("INFO"):
        embed(*job, "--resume")
    assert "already complete" in caplog.text


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_a_cut_job_leaves_the_old_output_and_resumes(predict, store, at, name, monkeypatch):
    source, output = f"s3://{at}/in.txt", f"s3://{at}/{name}"
    predict(source, output, LengthTask(("old", "older")))
    old, copy_to = stored_rows(store, f"{at}/{name}"), s3.S3Path.copy_to
    with pytest.raises(JobError, match="cut off"):
        predict(source, output, LengthTask(on_block=after(3, cut_off)), 0.7, overwrite=True)
    assert stored_rows(store, f"{at}/{name}") == old
    with pytest.raises(JobError, match="the min_confidence changed"):
        predict(source, output, resume=True)

    blocks, failing = [], after(3, cut_off)  # the first copy is of the input
    monkeypatch.setattr(s3.S3Path, "copy_to", lambda *paths: failing() or copy_to(*paths))
    with pytest.raises(JobError, match="cut off"):
        predict(source, output, LengthTask(on_block=lambda: blocks.append(1)), 0.7, resume=True)
    assert "_SUCCESS" not in store.names(f"{at}/{name}")

    predict(source, output, LengthTask(on_block=pytest.fail), 0.7, resume=True)
    assert len(blocks) == len(store.names(f"{at}/{name}")) - 3  # less two parts and the marker
    predict(source, name, None, 0.7)
    assert stored_rows(store, f"{at}/{name}") == rows_of(name)
    assert predict(source, output, None, 0.7, resume=True).rows_written is None


def test_a_changed_input_is_noticed_and_a_restored_one_resumes(predict, store, at):
    job = f"s3://{at}/in.txt", f"s3://{at}/out.jsonl"
    edit = after(1, lambda: store.write(f"{at}/in.txt", TEXT.replace(b"/", b"?")))
    for task in (LengthTask(on_block=edit), LengthTask()):
        with pytest.raises(JobError, match="the input changed"):
            predict(*job, task, only=["짧다"], resume=True)
    store.write(f"{at}/in.txt", TEXT)
    assert predict(*job, only=["짧다"], resume=True).rows_written == 6


@pytest.mark.parametrize(
    ("variables", "bucket", "reason"),
    [
        ({"AWS_ENDPOINT_URL": UNREACHABLE}, "bucket", "cannot be reached"),
        ({"AWS_SECRET_ACCESS_KEY": "hunter2"}, "bucket", "refused access"),
        ({}, "absent", "no such bucket"),
    ],
)
def test_a_bad_store_is_named_before_any_work(predict, at, monkeypatch, variables, bucket, reason):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(s3, "_ATTEMPTS", 1)
    monkeypatch.setattr(s3, "_connected", s3._connected.__wrapped__)
    for job in ((f"s3://{bucket}/in.txt", "out.csv"), ("in.txt", f"s3://{bucket}/out")):
        with pytest.raises(FileError, match=reason) as caught:
            predict(*job, LengthTask(on_block=pytest.fail))
        assert "hunter2" not in str(caught.value)


def test_what_is_refused_in_the_store_stays_as_it_is(predict, store, at):
    store.write(f"{at}/table/a.txt", TEXT)
    store.write(f"{at}/table/.hoodie/hoodie.properties", b"")
    store.write(f"{at}/bad.csv", b"a,b\n1,2")
    before = store.names(at)
    for source, output, reason in [
        ("in.txt", "out.csv", "folder of Parquet or JSON Lines parts"),
        ("in.txt", "table", "other files in it"),
        ("table", "table/out", "inside it"),
        ("table", "out", "is a Hudi table"),
        ("absent.txt", "out", "no such file"),
        ("bad.csv", "out", f"^s3://{at}/bad.csv: "),
    ]:
        with pytest.raises((FileError, JobError), match=reason):
            predict(f"s3://{at}/{source}", f"s3://{at}/{output}", overwrite=True)
    assert store.names(at) == before
