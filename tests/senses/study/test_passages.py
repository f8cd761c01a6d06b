from itertools import count, islice

from koelmo.formats.searched_texts import TextRow
from koelmo.senses.study.passages import tagged_passages


def test_a_long_row_is_cut_between_sentences_and_loses_nothing(tagger):
    text = " " + "2024. 3. 5. 은행에 갔다.  " * 150
    passages = list(tagged_passages([TextRow("a", 0, 1, None, text)], tagger))
    assert len(passages) == 4
    assert "".join(row.text for row, _ in passages) == text
    assert all(row.text.lstrip().startswith("2024") for row, _ in passages)
    assert sum(row.text[w.start : w.end] == "은행" for row, words in passages for w in words) == 150


def test_an_endless_stream_is_tagged_as_it_comes(tagger):
    rows = (TextRow("a", n, n + 1, None, "은행" + " " * 900) for n in count())
    assert [row.row for row, _ in islice(tagged_passages(rows, tagger), 2)] == [0, 1]
