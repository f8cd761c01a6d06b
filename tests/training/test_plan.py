import pytest

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.language_model import LanguageModel
from tests.running import koelmo
from tests.samples import sentences, write_lines


def test_continuing_learns_new_words(tiny, embedder, tmp_path):
    lines = [f"{who} 쀍쀍 우주선을 탔다" for who in ("그는", "나는", "우리는")] * 200
    koelmo(
        "train",
        write_lines(tmp_path / "new.txt", lines),
        "--from",
        tiny,
        "--epochs",
        5,
        "--out",
        out := tmp_path / "out",
    )
    before = LanguageModel(ModelFolder(tiny), embedder).surprisal(lines[0])
    after = LanguageModel(ModelFolder(out), Embedder.load(out)).surprisal(lines[0])
    assert after.mean() < 0.8 * before.mean()
    assert Embedder.load(out).model_id.split("-")[-1] != embedder.model_id.split("-")[-1]


def test_a_resume_refuses_another_corpus_or_setting(tiny, tmp_path):
    text = write_lines(tmp_path / "a.txt", sentences(50))
    koelmo(*(command := ["train", text, "--from", tiny, "--out", tmp_path / "out"]))
    with pytest.raises(SystemExit, match="another --seed"):
        koelmo(*command, "--resume", "--seed", 5)
    write_lines(text, sentences(51))
    with pytest.raises(SystemExit, match=r"corpus.*changed \(a.txt\)"):
        koelmo(*command, "--resume")


def test_a_continued_model_keeps_its_parents_credits(tiny, tmp_path):
    notes = write_lines(tmp_path / "notes.md", ["CC BY-SA 4.0"])
    koelmo("export", tiny, "--out", parent := tmp_path / "parent", "--notes", notes)
    text = write_lines(tmp_path / "a.txt", sentences(20))
    koelmo("train", text, "--from", parent, "--out", tmp_path / "child")
    assert "> CC BY-SA 4.0" in (tmp_path / "child/README.md").read_text("utf-8")
