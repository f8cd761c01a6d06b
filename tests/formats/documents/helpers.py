import re
import zipfile
from pathlib import Path

from koelmo.formats.rows import Reading, text_column
from koelmo.formats.tables import filled_rows

WRITTEN = Path(__file__).parent / "written"
_BLOCKS = (WRITTEN / "story.md").read_text("utf-8").split("\n\n")
TITLE, FIRST, SECOND = (re.sub("[*#]", "", block).strip() for block in _BLOCKS[:3])
LAST = "돌아오는 길에는 銀行에 들러 돈을 찾았습니다."
STORY = [TITLE, FIRST, SECOND, "사과", "포도", "낱말", "뜻", "항구", "배가 드나드는 곳", LAST]
NOTE = "역 앞에 있는 곳입니다."

CHAT = """민수 님과 카카오톡 대화
저장한 날짜 : 2024-03-02 10:00:00

--------------- 2024년 3월 1일 금요일 ---------------
[민수] [오후 2:05] 은행 : 다녀올게
금방 와

지수님이 들어왔습니다.
[지수] [오전 12:06] 사진
[지수] [오전 12:07] 배 고파
"""


def placed(path):
    rows = filled_rows(path, [text_column(None)], Reading())
    return [(row.place or row.line, row.values[0]) for row in rows]


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def changed(name, folder, parts):
    """A copy of a written file. `parts` maps a part's name to a function of its text."""
    with (
        zipfile.ZipFile(WRITTEN / name) as source,
        zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for part in {*source.namelist(), *parts}:
            content = source.read(part) if part in source.namelist() else b""
            target.writestr(part, parts[part](content.decode()) if part in parts else content)
    return folder / name
