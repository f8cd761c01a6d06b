import json

from tests.samples import conllu, write_lines


def test_tag(tiny, printed, new, tmp_path):
    examples = write_lines(tmp_path / "a.conllu", conllu(30))
    report = printed("tag", "fit", examples, "--out", tmp_path / "task", "--model", tiny)
    assert report[-1].startswith("accuracy")
    spans = json.loads(printed("tag", "predict", tmp_path / "task", new)[1])["spans"]
    assert (spans[2]["text"], spans[2]["label"]) == ("은행에서", "ADV")
