import pytest

from tests.formats.helpers import texts_of
from tests.samples import write_lines


@pytest.mark.parametrize(
    ("lines", "flags"),
    [
        (["5\t배송이 빨라요", "1\t늦어요"], "--format tsv --no-header --column 2"),
        (["배송이 빨라요\t긍정", "늦어요\t부정"], "--format tsv --no-header --column 1"),
        (["배송이 빨라요,5", "늦어요,1"], "--format csv --no-header --column 1"),
        (["id;text", "a;배송이 빨라요", "b;늦어요"], "--format csv "),
        (["리뷰 모음", "id\ttext", "a\t배송이 빨라요", "b\t늦어요"], "--format tsv "),
        (['{"text": "배송이 빨라요"}', '{"text": "늦어요"}'], "--format json "),
    ],
)
def test_a_table_in_a_text_file_is_pointed_out_with_flags_that_read_it(
    tmp_path, caplog, lines, flags
):
    path = write_lines(tmp_path / "a.txt", lines)
    assert texts_of(path, format="text") == lines
    assert not caplog.records
    assert texts_of(path) == texts_of(path) == lines
    [warning] = caplog.messages
    assert flags in warning
    _, kind, *more = flags.split()
    column = more[-1] if more else None
    assert texts_of(path, column, format=kind, header=not more) == ["배송이 빨라요", "늦어요"]


@pytest.mark.parametrize(
    "lines",
    [["좋다, 정말", "싫다, 정말"], ["1,000원이다", "2,500원이다"], ["\t들여쓴 줄", "가\t나", "다"]],
)
def test_prose_draws_no_warning(tmp_path, caplog, lines):
    assert texts_of(write_lines(tmp_path / "a.txt", lines)) == lines
    assert not caplog.records
