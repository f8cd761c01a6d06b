import pytest

from koelmo.downstream import Tagger
from koelmo.evaluation.entities import Entities
from koelmo.evaluation.standard_sets import SETS
from tests.evaluation.helpers import entity_lines, scores_of, write_standard_sets
from tests.running import koelmo
from tests.samples import write_lines


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    return write_standard_sets(tmp_path_factory.mktemp("eval"))


def test_a_folder_is_scored_and_summed_up(tiny, sets, tmp_path, capsys, caplog):
    scores = scores_of(tmp_path, sets, "--model", tiny)
    summary = capsys.readouterr().out.split("\n\n")[-1].splitlines()[1:]
    wanted = [
        ("homonyms", "default", "bag of context"),
        ("word identity", "default", "bag of context"),
        ("YNAT", "TextClassifier()", "TF-IDF"),
        ("NSMC", "default", "TF-IDF"),
        ("KLUE NER", "Tagger()", "tagger on layer 0"),
        ("parts of speech", "average", "TF-IDF"),
    ]
    for line, (measure, view, baseline) in zip(summary, wanted, strict=True):
        value = scores[measure, f"koelmo {view}"]["value"]
        assert line.lower().startswith(measure.lower())
        assert f" {value:.1f} " in line
        assert (measure, baseline) in scores
    assert scores["YNAT", "koelmo TextClassifier()"]["value"] > 75
    assert ("homonyms", "koelmo layer 1") not in scores
    assert "Skipping beep" in caplog.text
    assert "Skipping senses: the sense table is for" in caplog.text


def test_sets_layers_and_baselines_can_be_chosen(tiny, sets, tmp_path):
    flags = ("--only", "homonyms,ner", "--skip", "NER", "--every-layer", "--no-baselines")
    scores = scores_of(tmp_path, sets, "--model", tiny, *flags)
    assert {measure for measure, _ in scores} == {"homonyms", "word identity"}
    assert {score["system"] for score in scores.values()} == {"koelmo"}
    assert scores["homonyms", "koelmo layer 0"]["value"] == 50


def test_the_f1_of_entities_is_the_taggers_own(tiny, tmp_path):
    entities = Entities.read("NER", write_lines(tmp_path / "ner.tsv", entity_lines(50)))
    assert (len(entities.train), len(entities.test)) == (40, 10)
    entities.test[0].spans.pop()  # so that not every answer is right
    tagger = Tagger(tiny)
    score = entities.score("koelmo", "", tagger)
    own = tagger.score([e.text for e in entities.test], [e.spans for e in entities.test])
    assert 0 < score.value < 100
    assert score.value == pytest.approx(100 * own["f1"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "nre"], f"The sets are {', '.join(SETS)}"),
        (["--only", "beep"], "holds none of the chosen sets"),
        (["--labels", "50"], "separate command"),
    ],
)
def test_a_wrong_choice_is_refused(sets, flags, message):
    with pytest.raises(SystemExit, match=message):
        koelmo("evaluate", sets, *flags)
