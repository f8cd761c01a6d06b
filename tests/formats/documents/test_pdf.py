import zlib

import pytest

from koelmo.formats.documents.limits import LARGEST_CONTENT, MOST_PAGES
from koelmo.formats.errors import FileError
from tests.formats.documents.helpers import FIRST, LAST, SECOND, TITLE, WRITTEN, placed

PICTURE = b"BI /W 1 /H 1 /BPC 8 /CS /G ID x\nEI "


def drawn(*lines):
    """In a font that the PDF only names, as older Korean PDFs do."""
    shown = (f"<{line.encode('utf-16-be').hex()}> Tj 0 -16 Td " for line in lines)
    return f"BT /F 10 Tf 20 150 Td {''.join(shown)} ET".encode()


def pdf(folder, *pages):
    """Its lines hold 16 characters."""
    font = """/Type /Font /Subtype /Type0 /Encoding /UniKS-UCS2-H /DescendantFonts [<< /Subtype
    /CIDFontType0 /CIDSystemInfo << /Registry (Adobe) /Ordering (Korea1) >> >>]"""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    shared = f"/MediaBox [0 0 200 200] /Resources << /Font << /F << {font} >> >> >>"
    objects = [b"<< /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] {shared} >>".encode()]
    for packed in (zlib.compress(page, 1) for page in pages):
        objects.append(b"<< /Type /Page /Contents %d 0 R >>" % (len(objects) + 2))
        head = b"<< /Length %d /Filter /FlateDecode >>" % len(packed)
        objects.append(b"%s\nstream\n%s\nendstream" % (head, packed))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    (folder / "a.pdf").write_bytes(b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\n%%EOF")
    return folder / "a.pdf"


def test_paragraphs_run_over_line_ends_and_pages_without_page_numbers():
    rows = placed(WRITTEN / "libreoffice.pdf")
    assert rows[:3] == [("page 1", TITLE), ("page 1", FIRST), ("page 2", SECOND)]
    cells = ["• 사과", "• 포도", "낱말", "뜻", "항구", "배가 드나드는 곳"]
    assert [text for _, text in rows[3:-1]] == [*cells, LAST]


def test_a_narrow_column_with_no_spaces_drawn_at_its_line_ends():
    texts = [text for _, text in placed(WRITTEN / "chromium.pdf")]
    assert texts[:5] == [TITLE, FIRST, SECOND, "사과", "포도"]


def test_words_are_made_whole_and_kept_apart(tmp_path):
    lines = (
        "우리는 어제 오후에 가까운 은",
        "행에 가서 돈을 찾은 다음에는",
        "집에 왔다.",
        "사과",
        "배",
    )
    assert [text for _, text in placed(pdf(tmp_path, drawn(*lines)))] == [
        "우리는 어제 오후에 가까운 은행에 가서 돈을 찾은 다음에는 집에 왔다.",
        "사과",
        "배",
    ]


def test_a_running_head_is_left_out_and_a_page_of_pictures_is_named(tmp_path, caplog):
    pages = [drawn(f"국어 {n}", "", "", text) for n, text in enumerate(["은행", "사과"])]
    assert placed(pdf(tmp_path, *pages, PICTURE)) == [("page 1", "은행"), ("page 2", "사과")]
    assert "such as page 3" in caplog.text


def test_what_cannot_be_read_is_refused_with_what_to_do(tmp_path):
    with pytest.raises(FileError, match="no password"):
        placed(WRITTEN / "locked.pdf")
    with pytest.raises(FileError, match="OCR"):
        placed(pdf(tmp_path, PICTURE, PICTURE + drawn("2")))
    with pytest.raises(FileError, match="limit of 50 MB"):
        placed(pdf(tmp_path, b" " * (LARGEST_CONTENT + 1)))
    with pytest.raises(FileError, match="limit of 2,000 pages"):
        placed(pdf(tmp_path, *[b""] * (MOST_PAGES + 1)))
