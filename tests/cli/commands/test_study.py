"""`read`, `vocab`, and `senses tag --per-word`."""

import csv
import json
import time
import unicodedata

import openpyxl
import pytest
import typer
from anki.collection import Collection, ImportAnkiPackageRequest

from koelmo import SenseTagger
from koelmo.cli.commands import study
from tests.running import koelmo
from tests.samples import write_lines

BANK, NUT = "은행에서 대출을 받았다.", "=나무에서 떨어진 은행을 구워 먹었다."
TEXT = [f"{BANK} 은행에 예금했다.", "", NUT, "삼촌은 발이 넓어서 아는 사람이 많다. 공부했다."]


@pytest.fixture(scope="module", autouse=True)
def one_tagger(device):
    """Each command would load its own, which takes a second."""
    tagger = SenseTagger.load(device=device)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SenseTagger, "load", lambda *_, **__: tagger)
        yield


@pytest.fixture
def text(tmp_path):
    return write_lines(tmp_path / "글.txt", TEXT, "cp949")


@pytest.fixture
def listed(text, tmp_path):
    def run(*flags):
        koelmo("vocab", text, "--out", out := tmp_path / "list.jsonl", "--overwrite", *flags)
        return list(map(json.loads, out.read_text("utf-8").splitlines()))

    return run


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


def test_a_row_is_a_definition_with_its_count_and_a_sentence(listed):
    rows = listed()
    bank, nut = (row for row in rows if row["lemma"] == "은행")
    assert bank is rows[0]
    assert [bank[key] for key in ("entry", "gloss_number", "count")] == ["71109", 1, 2]
    assert (bank["english"], bank["level"]) == ("bank", "초급")
    assert bank["sentence"] in (BANK, "은행에 예금했다.")
    assert (nut["count"], nut["sentence"], nut["place"]) == (1, NUT, "line 3")
    lemmas = {row["lemma"] for row in rows}
    assert {"발이 넓다", "공부하다"} <= lemmas
    assert not {"발", "공부"} & lemmas


def test_the_terminal_shows_the_list_and_shares_that_add_up(printed, tmp_path):
    lines = printed("vocab", write_lines(tmp_path / "a.txt", [BANK, BANK, "은행"]))
    assert lines[1].split() == ["3", "은행", "銀行", "초급", "bank"]
    assert lines[-5].split()[1:] == ["초급", "5", "71.4%"]
    assert sum(int(line.split()[-2]) for line in lines[-5:]) == 7


def test_the_filters(listed):
    every = listed()
    assert listed("--level", "초급") == [row for row in every if row["level"] == "초급"]
    harder = listed("--level", "Intermediate,고급", "--level", "ungraded")
    assert harder == [row for row in every if row["level"] != "초급"]
    assert listed("--min-count", 2) == every[:1]
    assert listed("--min-confidence", 1) != every


@pytest.mark.parametrize(
    ("name", "lines", "encoding"),
    [
        ("known.txt", ["은행", "", " 먹다 "], "utf-16"),
        ("known.txt", [unicodedata.normalize("NFD", "1. 은행02, 먹다")], "utf-8"),
        ("anki.txt", ["#separator:tab", "은행\tbank", "먹다\teat"], "utf-8"),
        ("known.csv", ["은행", "먹다"], "cp949"),
        ("known.csv", ["번호,단어,뜻", "1,은행,나무", "2,먹다,사람"], "cp949"),
    ],
)
def test_known_words_are_left_out(listed, tmp_path, name, lines, encoding):
    known = write_lines(tmp_path / name, lines, encoding)
    assert listed("--known", known) == [r for r in listed() if r["lemma"] not in ("은행", "먹다")]


@pytest.mark.parametrize("name", ["first.csv", "first.xlsx", "first.jsonl"])
def test_an_earlier_list_leaves_out_only_its_definitions(listed, tmp_path, name):
    koelmo("vocab", write_lines(tmp_path / "1.txt", [BANK, TEXT[3]]), "--out", tmp_path / name)
    rows = listed("--known", tmp_path / name)
    assert [row["origin"] for row in rows if row["lemma"] in ("은행", "발이 넓다")] == ["銀杏"]


def test_spreadsheets_hold_the_same_rows_and_no_formula(listed, text, tmp_path):
    rows = listed()
    for name in "list.CSV", "list.xlsx":
        koelmo("vocab", text, "--out", tmp_path / name)
    header, *cells = openpyxl.load_workbook(tmp_path / "list.xlsx").active.rows
    assert [{h.value: c.value for h, c in zip(header, r, strict=True)} for r in cells] == rows
    assert all(cell.data_type != "f" for row in cells for cell in row)
    sentences = [row["sentence"] for row in csv_rows(tmp_path / "list.CSV")]
    assert sentences == [row["sentence"].replace("=", "'=") for row in rows]


def test_a_list_is_not_counted_with_the_folder_that_holds_it(listed, tmp_path):
    first = listed()
    koelmo("vocab", tmp_path, "--out", out := tmp_path / "list.jsonl", "--overwrite")
    assert list(map(json.loads, out.read_text("utf-8").splitlines())) == first


def test_anki_imports_the_deck_and_a_second_import_updates_it(tmp_path, monkeypatch):
    collection, deck = Collection(str(tmp_path / "collection.anki2")), tmp_path / "가을.apkg"

    def imported(*lines):
        koelmo("vocab", write_lines(tmp_path / "a.txt", lines), "--out", deck, "--overwrite")
        collection.import_anki_package(ImportAnkiPackageRequest(package_path=str(deck)))
        [card] = collection.find_cards("lemma:은행 deck:가을 tag:koelmo::beginner")
        return collection.get_card(card)

    now = time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now - 60)  # Anki takes only a later note
        first = imported(BANK)
    assert "<b>은행</b>에서" in first.question()
    assert all(shown in first.answer() for shown in ("銀行", "bank", "돈을 맡아", "CC BY-SA"))
    collection.sched.set_due_date([first.id], "9")

    second = imported(f"<img src=x> [sound:a] {BANK}")
    assert (second.id, collection.card_count()) == (first.id, 3)
    assert second.due == collection.sched.today + 9
    assert "&lt;img" in second.question()
    assert not second.question_av_tags()
    collection.close()


def test_read_writes_one_page_that_holds_the_text_and_its_times(tmp_path):
    cues = ["1", "00:01:02,000 --> 00:01:04,000", f"<i>{BANK}</i>"]
    koelmo("read", write_lines(tmp_path / "1화.srt", cues, "cp949"), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    for part in "<title>1화</title>", f"<p>{BANK}</p>", "00:01:02", "銀行", "CC BY-SA":
        assert part in page


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("read 글.txt page.pdf", "must end in .html"),
        ("read old.html old.html --overwrite", "also an input"),
        ("read 글.txt old.html", "--overwrite"),
        ("read 글.txt nowhere/page.html", "folder that exists"),
        ("read 글.txt old.html --overwrite", "a page holds 20 characters"),
        ("read empty.txt old.html --overwrite", "no text"),
        ("vocab 글.txt --out list.txt", ".apkg"),
        ("vocab 글.txt --level easy", "beginner"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(text, tmp_path, monkeypatch, arguments, reason):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(study, "_MAX_PAGE_CHARACTERS", 20)
    old = write_lines(tmp_path / "old.html", ["<p>옛글</p>"])
    (tmp_path / "empty.txt").touch()
    with pytest.raises((SystemExit, typer.BadParameter), match=reason):
        koelmo(*arguments.split())
    assert "옛글" in old.read_text("utf-8")


def test_a_file_that_cannot_be_read_fails_the_command_but_spares_the_rest(text, tmp_path):
    with pytest.raises(SystemExit, match="could not be read"):
        koelmo("vocab", tmp_path / "missing.txt", text, "--out", tmp_path / "list.csv")
    assert csv_rows(tmp_path / "list.csv")[0]["lemma"] == "은행"


def test_senses_tag_gives_one_plain_row_for_each_word(printed, tmp_path):
    table = write_lines(
        tmp_path / "a.csv", ["id,text", *map("0{0[0]},{0[1]}".format, enumerate(TEXT))]
    )
    [said] = printed("senses", "tag", table, tmp_path / "w.csv", "--per-word", "--keep", "id")
    rows, tagged = csv_rows(tmp_path / "w.csv"), SenseTagger.load().tag(TEXT)
    assert said.startswith(f"Wrote {len(rows)} rows from 4 rows")
    assert [(row["id"], row["entry"]) for row in rows] == [
        (f"0{n}", entry or "")
        for n, ws in enumerate(tagged)
        for entry in [w.entry for w in ws] or [""]
    ]
    assert [row["sentence"] for row in rows[2:4]] == [BANK, "은행에 예금했다."]
    assert not any(cell.startswith(("[", "{")) for row in rows for cell in row.values())
    [only] = map(json.loads, printed("senses", "tag", table, "--per-word", "--only", "銀杏"))
    assert (only["row"], only["form"], only["sentence"]) == (2, "은행", NUT)
