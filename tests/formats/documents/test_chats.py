from unicodedata import normalize

import pytest

from koelmo.formats.errors import FileError
from tests.formats.documents.helpers import CHAT, placed, saved

ANDROID = """민수 님과 카카오톡 대화
저장한 날짜 : 2024년 3월 2일 오전 10:00


2024년 3월 1일 오후 2:05
2024년 3월 1일 오후 2:05, 민수 : 은행 : 다녀올게
금방 와
2024년 3월 1일 오후 2:06, 지수님이 들어왔습니다.
2024년 3월 1일 오전 12:07, 지수 : 배 고파
"""
IOS = """Talk_2024.3.2 10:00-1.txt
저장한 날짜 : 2024. 3. 2. 오전 10:00

2024년 3월 1일 금요일
2024. 3. 1. 14:05, 민수 : 은행 : 다녀올게
금방 와

2024년 3월 1일 금요일
2024. 3. 1. 오전 12:07, 지수 : 배 고파
"""
ENGLISH = """KakaoTalk Chats with 민수
Date Saved : March 2, 2024 at 10:00 AM

March 1, 2024 at 2:05 PM, 민수 : 은행 : 다녀올게
금방 와
Mar 1, 2024 at 12:06 AM, 지수 : Photo
Mar 1, 2024 at 12:07\u202fAM, 지수 : 배 고파
"""


@pytest.mark.parametrize(
    "export",
    [CHAT, ANDROID, IOS, ENGLISH, normalize("NFD", IOS).replace(" ", "\xa0")],
    ids=range(5),
)
def test_each_layout_gives_the_messages_alone(export, tmp_path):
    assert placed(saved(tmp_path / "a.txt", export.replace("\n", "\r\n"), "utf-8-sig")) == [
        ("2024-03-01 14:05", "은행 : 다녀올게\n금방 와"),
        ("2024-03-01 00:07", "배 고파"),
    ]


def test_without_the_header_it_is_plain_text(tmp_path):
    line = "[민수] [오후 2:05] 안녕"
    assert placed(saved(tmp_path / "a.txt", f"카카오톡 대화\n{line}"))[1] == (2, line)


def test_an_unknown_layout_is_refused(tmp_path):
    with pytest.raises(FileError, match="--format text"):
        placed(saved(tmp_path / "a.txt", CHAT.split("\n\n")[0] + "\n\n午後2:05 민수 안녕"))
