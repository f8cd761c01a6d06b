from koelmo.downstream.tagging.conflicts import conflicts_in
from koelmo.downstream.tagging.holdout import Holdout
from koelmo.downstream.tagging.spans import Example, trimmed
from tests.samples import sentences

REST = " 씨는 지난 주말에 가족과 함께 부산 해운대를 다녀왔다고 오늘 아침에 말했다"


def example(text, *spans, line=0):
    return Example(text, trimmed(text, spans), line)


def test_near_duplicates_stay_on_one_side():
    examples = [example(t + end, (0, 1, "X")) for end in ("", "!", " ㅋ") for t in sentences(25)]
    holdout = Holdout.of(examples, False, None)
    train, test = ({e.text.rstrip("! ㅋ") for e in side} for side in (holdout.train, holdout.test))
    assert test
    assert not train & test


def test_overlap_with_a_dev_file_is_reported(caplog):
    train = [example("민수" + REST, (0, 2, "PER"))]
    Holdout.of(train, False, ([example("민수" + REST + "."), example("다른 문장")], False))
    assert "1 of the 2 sentences" in caplog.text


def test_only_different_tags_on_the_same_words_conflict():
    first = example("민수" + REST, (0, 2, "PER"), line=1)
    assert not conflicts_in([first, example("김민수" + REST, (0, 3, "PER"))])
    for other in ([(0, 2, "LOC")], []):
        [pair] = conflicts_in([first, example("민수" + REST + "!", *other, line=9)])
        assert [row.line for row in pair] == [1, 9]
