"""KakaoTalk's text exports, from Windows, Android and iOS, with the app in Korean or English."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from koelmo.formats.documents.passages import Passage
from koelmo.formats.errors import FileError
from koelmo.formats.text import marked_lines

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE = (
    r"(?P<date>\d{4}[년./-] ?\d\d?[월./-] ?\d\d?[일.]?"
    rf"|{_MONTH} \d\d?, \d{{4}}|\d\d? {_MONTH} \d{{4}})"
)
_TIME = r"(?P<time>(?:오[전후]\s)?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp]\.?[Mm]\.?)?)"
_STAMP = rf"{_DATE}(?:,| at)? {_TIME}"
_DAY = rf"(?:[A-Z][a-z]+day,? )?{_DATE}(?: .요일| [A-Z][a-z]+day)?"

_HEADER_LINES = 2
_TITLE = re.compile(r"카카오톡 대화|KakaoTalk|^Talk[_ ]|\.txt$")
_SAVED = re.compile(r"(저장한 날짜|Date Saved) ?: .*\d{4}")
_PC_DAY = re.compile(rf"-{{5,}} {_DAY} -{{5,}}")
_PC_MESSAGE = re.compile(rf"\[(?P<speaker>.{{0,100}}?)\] \[{_TIME}\] ?(?P<text>.*)")
_PHONE_MESSAGE = re.compile(rf"{_STAMP}, (?P<speaker>.{{0,100}}?) :(?: |$)(?P<text>.*)")
_PHONE_NOTICE = re.compile(rf"{_STAMP}(?:[,:] .*)?")
_PHONE_DAY = re.compile(rf"(?=.*(?:요일|day)){_DAY}")
# Windows writes these with no time, so only their wording tells them from a message's next line.
_UNTIMED_NOTICE = re.compile(
    r".+님(?:이 (?:들어왔|나갔)|을 (?:초대했|초대하였|내보냈))습니다\.(?:.*운영정책.*)?"
    r"|채팅방 관리자가 메시지를 가렸습니다\.|메시지가 삭제되었습니다\."
    r"|운영정책을 위반한 메시지로 .*|.+ (?:joined|left) this chatroom\."
)
# What the app writes in place of something that is not text.
_PLACEHOLDER = re.compile(
    r"사진(?: \d+장)?|동영상|이모티콘|음성메시지|삭제된 메시지입니다\.|<(?:사진|동영상) 읽지 않음>"
    r"|Photo|\d+ photos|Video|Emoticons?|Voice Note|This message (?:has been|was) deleted\."
    r"|(?:파일|File): .+\.\w+|[0-9a-f]{32,}\.\w+"
)


def is_chat(path: Path, encoding: str | None) -> bool:
    """Whether the file starts with an export's title and the date on which it was saved."""
    top = [line.strip() for line in islice(_lines(path, encoding), _HEADER_LINES)]
    return len(top) == _HEADER_LINES and bool(_TITLE.search(top[0]) and _SAVED.match(top[1]))


def chat_passages(path: Path, encoding: str | None) -> Iterator[Passage]:
    for number, time, speaker, lines in _messages(path, encoding):
        if (text := "\n".join(lines).strip()) and not _PLACEHOLDER.fullmatch(text):
            yield Passage(text, time, (time, speaker), number)


def _lines(path: Path, encoding: str | None) -> Iterator[str]:
    for line in marked_lines(path, encoding):
        yield unicodedata.normalize("NFC", line).replace("\xa0", " ").rstrip()


def _messages(path: Path, encoding: str | None) -> Iterator[tuple[int, str, str, list[str]]]:
    message: tuple[int, str, str, list[str]] | None = None
    # The first message sets the layout. A line in the other one was pasted into a message.
    layouts, day, is_unknown = [_PC_MESSAGE, _PHONE_MESSAGE], "", False
    for number, line in enumerate(_lines(path, encoding), 1):
        if found := next(filter(None, (layout.fullmatch(line) for layout in layouts)), None):
            if message:
                yield message
            layouts = [found.re]
            date = _iso_date(found["date"]) if found.re is _PHONE_MESSAGE else day
            time = f"{date} {_iso_time(found['time'])}".lstrip()
            message = (number, time, found["speaker"], [found["text"]])
        elif _PC_MESSAGE in layouts and (found := _PC_DAY.fullmatch(line)):
            day = _iso_date(found["date"])
        elif not _is_notice(line, layouts[-1], after=message[3][-1] if message else ""):
            if message:
                message[3].append(line)
            elif line and number > _HEADER_LINES:
                is_unknown = True
    if message:
        yield message
    elif is_unknown:
        raise FileError(
            f"{path}: no KakaoTalk message was recognised. Export the chat with the app set to "
            "Korean or English, or pass --format text to read whole lines."
        )


def _is_notice(line: str, layout: re.Pattern[str], after: str) -> bool:
    is_dated = _PHONE_NOTICE.fullmatch(line) or (not after and _PHONE_DAY.fullmatch(line))
    return bool((is_dated and layout is _PHONE_MESSAGE) or _UNTIMED_NOTICE.fullmatch(line))


def _iso_date(date: str) -> str:
    numbers = list(map(int, re.findall(r"\d+", date)))
    if name := re.search("[A-Z][a-z]{2}", date):
        numbers = [numbers[1], _MONTHS.index(name[0]) + 1, numbers[0]]
    return "{}-{:02}-{:02}".format(*numbers)


def _iso_time(time: str) -> str:
    hour, minute = map(int, re.findall(r"\d+", time)[:2])
    if half := re.search("[전후ap]", time.lower()):
        hour = hour % 12 + 12 * (half[0] in "후p")
    return f"{hour:02}:{minute:02}"
