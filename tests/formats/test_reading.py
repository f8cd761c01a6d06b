import csv
import gzip
import io
import json
import lzma
import unicodedata

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Reading, as_text, text_column
from koelmo.formats.tables import read_rows
from koelmo.formats.tagged import bio_sentences, conllu_sentences
from koelmo.formats.text import find_files, read_lines
from tests.samples import conllu, write_lines

TEXTS = ["그는 은행에 갔다", "", "배, 사과; 그리고 똠방각하", '그가 "안녕" 했다', "두\n줄"]
TABLE = [["id", "text"], *([f"00{n}", text] for n, text in enumerate(TEXTS))]
ENCODINGS = ["utf-8", "utf-8-sig", "cp949", "utf-16", "utf-16-le"]


def delimited(rows, separator=",", end="\n"):
    csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator=end).writerows(rows)
    return stream.getvalue()


def texts_of(path, column=None, **reading):
    rows = list(read_rows(path, [text_column(column)], Reading(**reading)))
    assert [row.fault for row in rows if row.fault] == []
    return [as_text(row.values[0]) for row in rows]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", [[], [["2026년 리뷰 모음"], []]])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, encoding, separator, title):
    path = tmp_path / "표.CSV"
    path.write_bytes(delimited(title + TABLE, separator, "\r\n").encode(encoding))
    assert texts_of(path) == TEXTS


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".XZ", lzma.compress)]
)
def test_lines_read_the_same_however_they_were_saved(tmp_path, encoding, suffix, pack):
    lines = ["그는 은행에 갔다", "", "/", ".", "그는 은행에 갔다"]
    (path := tmp_path / f"a.txt{suffix}").write_bytes(pack("\r\n".join(lines).encode(encoding)))
    assert list(read_lines(path)) == texts_of(path) == lines


@given(st.lists(st.text('가a ,;"\n\t', max_size=6), min_size=1, max_size=5), st.sampled_from(",;"))
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(delimited([["id", "text"], *enumerate(texts)], separator).encode())
    assert texts_of(path) == texts


def test_other_kinds_of_table(tmp_path):
    frame = pd.DataFrame(TABLE[1:], columns=TABLE[0])
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    book = openpyxl.Workbook()
    for row in [["제목"], [], *TABLE]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [texts_of(path) for path in tmp_path.iterdir()] == [TEXTS] * 3


def test_stray_quotation_marks_in_a_tsv_are_text(tmp_path):
    texts = ['"최고다', "그냥 그래", '끝"', '"인용" 뒤']
    lines = ["id\tdocument\tlabel", *(f"{n}\t{text}\t1" for n, text in enumerate(texts))]
    assert texts_of(write_lines(tmp_path / "ratings.txt", lines), "document") == texts


def test_a_header_matches_in_any_case_or_composition(tmp_path):
    header = unicodedata.normalize("NFD", "의견")
    path = write_lines(tmp_path / "a.csv", [f" ID ,{header}", "007,좋다"])
    [row] = read_rows(path, [text_column("의견"), Column("--keep", "id")], Reading())
    assert row.values == ["좋다", "007"]


def test_an_unclear_column_lists_the_choices(tmp_path):
    with pytest.raises(FileError, match=r"--column.*'질문', '답'"):
        texts_of(write_lines(tmp_path / "a.csv", ["질문,답", "가,나"]))


@pytest.mark.parametrize(
    ("name", "lines", "fault"),
    [
        ("a.csv", ["id,text", "1,가", "2,나,다", "3,라"], "3 field"),
        ("a.csv", ["id,text", "1,가", '2,"나', "3,라"], "quotation mark"),
        ("a.jsonl", [json.dumps({"text": "가"}), "", "{", json.dumps({"text": "라"})], "not JSON"),
    ],
)
def test_a_bad_row_spoils_only_itself(tmp_path, name, lines, fault):
    rows = list(read_rows(write_lines(tmp_path / name, lines), [text_column(None)], Reading()))
    [bad] = [row for row in rows if row.fault]
    assert (bad.line, fault in bad.fault) == (3, True)
    assert (rows[0].values, rows[-1].values) == (["가"], ["라"])


def test_bytes_that_are_not_text_are_named_by_line(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("좋은 하루\n".encode() * 50 + b"\xff\xff\n")
    with pytest.raises(FileError, match=r"a.txt, line 51.*--encoding"):
        list(read_lines(path))


def test_a_named_encoding_is_obeyed(tmp_path):
    assert texts_of(write_lines(tmp_path / "a.txt", ["銀行"], "shift_jis"), encoding="sjis") == [
        "銀行"
    ]


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt.xz", "a.parquet", "a.xlsx", "a.docx"])
def test_a_damaged_or_unknown_file_is_named(tmp_path, name):
    with pytest.raises(FileError, match=name):
        texts_of(write_lines(tmp_path / name, ["not what its name says"]))


def test_a_folder_gives_its_files_without_hidden_ones(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("b.TXT", "more/a.txt", "._b.txt", "notes.md"):
        (tmp_path / name).touch()
    assert find_files([tmp_path]) == [tmp_path / "b.TXT", tmp_path / "more/a.txt"]


def test_conllu_keeps_its_own_tokens(tmp_path):
    first, _ = conllu_sentences(write_lines(tmp_path / "a.conllu", conllu(2), "cp949"))
    assert (first.tokens[-2:], first.tags[-2:]) == (["했다", "."], ["VERB", "PUNCT"])


def test_bio_keeps_a_space_as_a_token(tmp_path):
    lines = ["## 주석", "서\tB-LC", "울\ti-LC", " \tO", "에\tO"]
    [sentence] = bio_sentences(write_lines(tmp_path / "a.tsv", lines))
    assert (sentence.tokens, sentence.tags) == ([*"서울 에"], ["B-LC", "I-LC", "O", "O"])


def test_bio_tokens_may_be_numbered_or_have_a_header(tmp_path):
    lines = ["id\tword\ttag", "1\t민수\tB-PER", "2\t는\tO"]
    [sentence] = bio_sentences(write_lines(tmp_path / "a.tsv", lines))
    assert sentence.tokens == ["민수", "는"]
    [sentence] = bio_sentences(write_lines(tmp_path / "a.tsv", ["민수\tPER", "는\tO"]))
    assert (sentence.line, "B-PER" in sentence.fault) == (1, True)


def test_a_usual_name_in_a_title_or_a_cell_is_no_header(tmp_path):
    lines = ["분석 자료,,", "내용,상반기,", "", "id,리뷰,유형", "1,좋다,후기", "", "2,싫다,후기"]
    assert texts_of(write_lines(tmp_path / "a.csv", lines)) == ["좋다", "", "싫다"]
    with pytest.raises(FileError, match="'질문', '유형'"):
        texts_of(write_lines(tmp_path / "a.csv", ["질문,유형", "좋네요,후기", "왜요,환불"]))


def test_a_lone_unusual_heading_is_pointed_out(tmp_path, caplog):
    assert texts_of(write_lines(tmp_path / "a.csv", ["의견", "별로다"])) == ["별로다"]
    assert "--no-header" in caplog.text


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        (["text\tn", '"좋다\t1', '끝"\t2', '""응""\t3'], ['"좋다', '끝"', '""응""']),
        (["text\tn", '"좋다\t1', '끝"\t2', '아 ""응""\t3'], ['"좋다', '끝"', '아 ""응""']),
        (["text\tn", '"인용"\t1'], ['"인용"']),
        (["text\tn", '"좋다, 정말"\t1'], ["좋다, 정말"]),
        (["text", '"좋다', '정말"', "싫다"], ["좋다\n정말", "싫다"]),
    ],
)
def test_a_tsv_is_quoted_only_as_a_writer_would_quote_it(tmp_path, lines, texts):
    assert texts_of(write_lines(tmp_path / "a.tsv", lines)) == texts


def test_an_unquoted_line_break_is_a_fault_and_a_missing_last_field_is_not(tmp_path):
    lines = ["id,text,label", "1,좋다", "정말,1", "2,싫다,0", "3,그냥", "4,최고,1"]
    rows = read_rows(write_lines(tmp_path / "a.csv", lines), [text_column(None)], Reading())
    assert [row.line for row in rows if row.fault] == [3]
