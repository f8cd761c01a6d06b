from koelmo.downstream.labelled_texts import read_labelled
from tests.samples import write_lines


def test_labels_typed_another_way_are_one_label(tmp_path, caplog):
    typed = ["Yes", "yes ", "yes", "1", "1.0", "1.5", "1.50"]
    table = write_lines(tmp_path / "a.csv", ["text,label", *(f"가,{label}" for label in typed)])
    assert read_labelled(table)[1] == ["yes"] * 3 + ["1", "1", "1.5", "1.50"]
    assert "'Yes' is read as 'yes'" in caplog.text
