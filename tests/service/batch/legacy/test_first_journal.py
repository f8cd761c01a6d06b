"""Jobs that another version of koelmo began, whose readers may have read the input differently."""

import json
from functools import partial
from pathlib import Path

import pytest

from tests.samples import write_lines
from tests.service.batch.helpers import on_a_disk_that_fills, rows_of

ROWS = ['{"id": 1, "text": "그는 어제 아침에 은행에 갔다"}', "{}", '{"id": 2, "text": "배"}'] * 5


def journal_of(output):
    return Path(f"{output}.partial/journal.json")


@pytest.fixture
def resume_after(embed, folder, small_blocks):
    """Cuts off a job on the rows `then`, and resumes it as if the same bytes now gave `now`."""

    def run(then, now, output, *flags, digest=None):
        for name, rows, writes in (("then", then, 8), ("now", now, 2)):
            write_lines(folder / "in.jsonl", rows)
            job = partial(embed, "in.jsonl", f"{name}-{output}", *flags)
            assert on_a_disk_that_fills(writes, job)
        old, new = (json.loads(journal_of(f"{n}-{output}").read_bytes()) for n in ("then", "now"))
        assert 3 < old["rows"] < len(then)
        old |= {"job": new["job"], "rows_digest": digest}  # the first release kept no digest
        journal_of(f"then-{output}").write_text(json.dumps(old))
        embed("in.jsonl", f"then-{output}", *flags, "--resume")

    return run


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
def test_a_released_job_resumes_if_the_rows_it_wrote_read_the_same(resume_after, embed, output):
    rows, flags = [ROWS[0], "not JSON", *ROWS[2:]], ["--keep", "id", "--on-error", "skip"]
    resume_after(rows, [*rows, ROWS[0]], output, *flags)
    embed("in.jsonl", output, *flags)
    # A JSON line names its input's bytes, which this test could not keep the same.
    then, now = ([row | {"koelmo": 0} for row in rows_of(o)] for o in (f"then-{output}", output))
    assert then == now


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
@pytest.mark.parametrize(
    "second_row",
    ['{"text": "가"}', '{"id": 3, "text": ""}', "not JSON"],
    ids=["its text", "a kept value", "whether it is bad"],
)
def test_a_released_job_is_refused_if_a_row_it_wrote_differs(resume_after, output, second_row):
    now = [ROWS[0], second_row, *ROWS[2:]]
    with pytest.raises(SystemExit, match="reads this input differently"):
        resume_after(ROWS, now, output, "--keep", "id", "--on-error", "skip")


@pytest.mark.parametrize(
    ("output", "flags"), [("out.npy", ["--pooling", "mean"]), ("out.parquet", ["--keep", "id"])]
)
def test_a_released_job_is_refused_if_a_later_row_alters_its_header(resume_after, output, flags):
    with pytest.raises(SystemExit, match="reads this input differently"):
        resume_after(ROWS, [*ROWS, '{"id": "a", "text": "가"}'], output, *flags)


def test_a_job_with_a_digest_of_other_rows_is_refused(resume_after):
    with pytest.raises(SystemExit, match="reads this input differently"):
        resume_after(ROWS, ROWS, "out.jsonl", digest="other")
