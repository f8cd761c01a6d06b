import gzip

import pytest

from koelmo.formats.documents.limits import LARGEST_CONTENT, MOST_TAGS
from koelmo.formats.errors import FileError
from tests.formats.documents.helpers import changed, placed, saved

PARTS = {
    "pandoc.docx": "word/document.xml",
    "pandoc.epub": "EPUB/text/ch001.xhtml",
    "python-hwpx.hwpx": "Contents/section0.xml",
}


@pytest.mark.parametrize(("name", "part"), PARTS.items())
def test_a_zip_bomb_is_refused(name, part, tmp_path):
    with pytest.raises(FileError, match="limit of 50 MB"):
        placed(changed(name, tmp_path, {part: lambda text: text + " " * LARGEST_CONTENT}))
    with pytest.raises(FileError, match="limit of 2,000,000 tags"):
        placed(changed(name, tmp_path, {part: lambda text: text + "<a/>" * MOST_TAGS}))


def test_entities_cannot_grow_without_bound(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    part = f'<!DOCTYPE p [<!ENTITY e0 "laugh">{entities}]><p><t>&e9;</t></p>'
    with pytest.raises(FileError, match="amplification"):
        placed(changed("pandoc.docx", tmp_path, {"word/document.xml": lambda _: part}))


def test_compressed_text_is_measured_unpacked(tmp_path):
    (tmp_path / "a.srt.gz").write_bytes(gzip.compress(b"a" * (LARGEST_CONTENT + 1), 1))
    with pytest.raises(FileError, match="limit of 50 MB"):
        placed(tmp_path / "a.srt.gz")


def test_a_file_of_another_kind_is_refused(tmp_path):
    for suffix in ("docx", "hwpx", "epub", "pdf"):
        with pytest.raises(FileError, match="cannot be read as"):
            placed(saved(tmp_path / f"a.{suffix}", "은행"))
