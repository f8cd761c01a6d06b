import pytest
import typer
from wcwidth import wcswidth

from tests.running import koelmo


def test_compare_lines_up_hangul_and_saves_a_plot(tiny, printed, tmp_path):
    texts = ["은행에 갔다", "bank 은행 \x1b[31m $x$", "은행에 갔다"]
    _, *rows = printed("compare", "은행", *texts, "--model", tiny, "--plot", tmp_path / "plot.png")
    assert len(set(map(wcswidth, rows))) == 1
    assert "\x1b" not in rows[1]
    same, other, repeated = rows[0].split()[-3:]
    assert same == repeated == "1.00" != other
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(typer.BadParameter, match="'배' is not in"):
        koelmo("compare", "배", *texts, "--model", tiny)
