import pytest

from koelmo.downstream.tagging.examples import read_examples
from tests.samples import write_lines


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (["민수", "는", "부산", "에", "산다", "."], "민수는 부산에 산다."),
        ([*"비 와", "❤️"], "비 와❤️"),
    ],
)
def test_a_bio_file_is_read_as_its_text_was_written(tmp_path, tokens, text):
    [example], _ = read_examples(write_lines(tmp_path / "a.bio", [f"{t}\tO" for t in tokens]))
    assert example.text == text
