import json

import pytest
from wcwidth import wcswidth

from koelmo.cli.failures import reported
from koelmo.cli.main import create_app
from tests.samples import write_lines

LINES = [
    "은행에서 대출을 받았다",
    "",
    "나무에서 떨어진 은행을 주워 구워 먹었다",
    "오늘은 행복하다",
    "한국은행이 금리를 \x1b[31m올렸다",
    "학교 앞 은행나무가 노랗다",
]


@pytest.fixture
def find(tmp_path, capfd, monkeypatch):
    """Gives the exit status, the printed lines and the error message."""
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "notes.txt", LINES)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended, reported():
            create_app()(["find", *arguments])
        printed = capfd.readouterr()
        return ended.value.code, printed.out.splitlines(), printed.err

    return run


@pytest.mark.parametrize(
    "flags",
    [
        ["--sense", "71726"],
        ["--sense", "銀杏"],
        ["--sense", "열매"],
        ["--like", "은행을 구워 먹었다"],
    ],
)
def test_a_sense_is_named_in_any_way(find, flags):
    status, lines, _ = find("은행", "notes.txt", *flags, "--json")
    hits = list(map(json.loads, lines))
    assert (status, [(hit["file"], hit["row"]) for hit in hits]) == (
        0,
        [("notes.txt", 2), ("notes.txt", 5)],
    )
    assert all(h["text"][h["start"] : h["end"]] == "은행" and h["confidence"] >= 0.5 for h in hits)


@pytest.mark.parametrize(
    ("word", "like", "texts"),
    [
        (
            "토큰",
            "서버가 인증 토큰을 발급한다",
            ["토큰을 내고 버스를 탔다", "로그인 토큰이 만료됐다"],
        ),
        (
            "쿠키",
            "브라우저의 쿠키를 삭제했다",
            ["쿠키를 구워 먹었다", "웹 사이트가 쿠키를 저장한다"],
        ),
    ],
)
def test_a_sense_with_no_entry_of_its_own_is_found_by_example(find, tmp_path, word, like, texts):
    write_lines(tmp_path / "web.txt", texts)
    _, lines, _ = find(word, "web.txt", "--like", like, "--json")
    assert [json.loads(line)["row"] for line in lines] == [1]


def test_lines_are_aligned_on_the_word_and_text_stays_text(find):
    status, lines, _ = find("은행", ".", "--sense", "銀行")
    assert (status, [line.split()[0] for line in lines]) == (0, ["notes.txt:1", "notes.txt:5"])
    assert len({wcswidth(line.partition("[은행]")[0]) for line in lines}) == 1
    assert "\x1b" not in lines[1]


def test_with_no_sense_it_counts_the_uses(find, tmp_path):
    write_lines(
        tmp_path / "a.csv",
        ["id;본문", "1;편지를 썼다", "2;모자를 쓴 사람", "3;일기를 씁니다"],
        "cp949",
    )
    status, lines, _ = find("쓰다", "a.csv")
    assert (status, [line[:12] for line in lines if "%" in line]) == (
        0,
        ["2 uses (67%)", "1 use (33%):"],
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["수도", "notes.txt"], 1, ""),
        (["은행", "missing.txt"], 2, "missing.txt"),
        (["은행", "notes.txt", "--sense", "바다"], 2, "71726  銀杏"),
        (["은행", "notes.txt", "--like", "배를 탔다"], 2, "is not in"),
        (["뷁뷁", "notes.txt", "--sense", "1"], 2, "--like"),
        ([" ", "notes.txt"], 2, "empty"),
    ],
)
def test_it_exits_as_grep_does(find, caplog, arguments, status, message):
    found_status, lines, error = find(*arguments)
    assert (found_status, lines) == (status, [])
    assert message in error + caplog.text


def test_a_match_in_a_document_is_at_its_place(find, tmp_path):
    write_lines(tmp_path / "a.srt", ["1", "00:12:41,000 --> 00:12:43,000", LINES[0]])
    assert find("은행", "a.srt", "--sense", "銀行")[1][0].startswith("a.srt:00:12:41 ")


def test_a_damaged_file_is_an_error_after_the_rest_is_searched(find, tmp_path, caplog):
    write_lines(tmp_path / "a.xlsx", ["damaged"])
    write_lines(tmp_path / "b.csv", ["제목,내용", "은행에서 돈을 찾았다,비가 왔다"])
    status, lines, _ = find("은행", "a.xlsx", "b.csv", "--json")
    [hit] = map(json.loads, lines)
    assert (status, hit["row"], hit["line"], hit["column"]) == (2, 0, 2, "제목")
    assert "a.xlsx" in caplog.text
    assert find("은행", "b.csv", "--sense", "銀行")[1][0].startswith("b.csv:2:제목 ")
