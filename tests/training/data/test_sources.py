from koelmo.training.data.sources import find_sources
from tests.samples import write_lines


def test_a_table_gives_its_texts_alone(tmp_path):
    table = write_lines(tmp_path / "a.csv", ["id;의견", '1;"좋다', '정말"', "", "2;싫다"], "cp949")
    [source] = find_sources([table], {}, column="의견")
    assert list(source.lines()) == ["좋다", "정말", "싫다"]
