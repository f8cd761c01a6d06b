from koelmo.formats.rows import Reading, as_text, text_column
from koelmo.formats.tables import read_rows

TEXTS = ["그는 은행에 갔다", "", "배, 사과; 그리고 똠방각하", '그가 "안녕" 했다', "두\n줄"]


TABLE = [["id", "text"], *([f"00{n}", text] for n, text in enumerate(TEXTS))]


ENCODINGS = ["utf-8", "utf-8-sig", "cp949", "utf-16", "utf-16-le"]


def texts_of(path, column=None, **reading):
    rows = list(read_rows(path, [text_column(column)], Reading(**reading)))
    assert [row.fault for row in rows if row.fault] == []
    return [as_text(row.values[0]) for row in rows]
