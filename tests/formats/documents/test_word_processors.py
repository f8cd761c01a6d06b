import pytest

from koelmo.formats.errors import FileError
from tests.formats.documents.helpers import changed, placed, saved


def test_word_is_read_with_its_changes_accepted_and_its_text_boxes(tmp_path):
    paragraph = """<w:body><w:p><w:r><w:t>은</w:t></w:r><w:del><w:r><w:t>옛</w:t></w:r></w:del>
    <w:r><w:txbxContent><w:p><w:r><w:t>상자</w:t></w:r></w:p></w:txbxContent></w:r>
    <w:r><w:rPr><w:vanish/></w:rPr><w:t>숨김</w:t></w:r>
    <w:ins><w:r><w:t>행에</w:t><w:tab/><w:t>갔다</w:t></w:r></w:ins></w:p>"""
    parts = {"word/document.xml": lambda text: text.replace("<w:body>", paragraph)}
    rows = placed(changed("pandoc.docx", tmp_path, parts))
    assert rows[:2] == [("paragraph 1", "은행에 갔다"), ("paragraph 2", "상자")]


def test_hangul_is_read_with_its_changes_accepted(tmp_path):
    edited = "<hp:t>사<hp:deleteBegin/>옛<hp:deleteEnd/>과<hp:lineBreak/>배<"
    parts = {"Contents/section0.xml": lambda text: text.replace("<hp:t>사과<", edited)}
    assert placed(changed("python-hwpx.hwpx", tmp_path, parts))[3][1] == "사과\n배"


def test_a_password_is_named(tmp_path):
    parts = {"META-INF/manifest.xml": lambda _: "<manifest><encryption-data/></manifest>"}
    word = saved(tmp_path / "a.docx", "\xd0\xcf\x11\xe0", "latin-1")
    for path in (word, changed("python-hwpx.hwpx", tmp_path, parts)):
        with pytest.raises(FileError, match="no password"):
            placed(path)
