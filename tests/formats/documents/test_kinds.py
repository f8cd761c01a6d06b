import random
import shutil
from contextlib import suppress

import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.rows import Column, Reading, text_column
from koelmo.formats.searched_texts import SearchedTexts
from koelmo.formats.tables import read_rows
from koelmo.service.batch.inputs import input_files
from koelmo.training.data.sources import find_sources
from tests.formats.documents.helpers import CHAT, FIRST, NOTE, STORY, WRITTEN, placed, saved

PLACES = {
    "pandoc.docx": "paragraph 2",
    "libreoffice.docx": "paragraph 2",
    "python-hwpx.hwpx": "paragraph 2",
    "pandoc.html": "paragraph 2",
    "pandoc.epub": "section 2, paragraph 2",
    "story.md": 3,
}


@pytest.mark.parametrize(("name", "place"), PLACES.items())
def test_every_format_gives_the_same_paragraphs(name, place):
    rows = placed(WRITTEN / name)[name.endswith("epub") :]  # a book has a title page
    assert [text for _, text in rows] == [*STORY, NOTE]
    assert rows[1] == (place, FIRST)


@pytest.mark.parametrize("name", [*PLACES, "locked.pdf"])
def test_a_damaged_file_is_read_or_refused(name, tmp_path):
    rng, content = random.Random(0), (WRITTEN / name).read_bytes()
    for _ in range(20):
        at = rng.randrange(len(content))
        (tmp_path / name).write_bytes(content[:at] + rng.randbytes(4) + content[at + 4 :])
        with suppress(FileError):
            assert all(text.strip() for _, text in placed(tmp_path / name))


@pytest.fixture
def folder(tmp_path):
    shutil.copy(WRITTEN / "pandoc.docx", tmp_path / "story.DOCX")
    saved(tmp_path / "chat.txt", CHAT)
    return tmp_path


def test_a_search_takes_documents_from_a_folder_and_names_what_it_cannot(folder, caplog):
    saved(folder / "old.hwp", "\0")
    texts = SearchedTexts([folder], column="text")
    rows = {row.text: (row.row, row.line, row.place) for row in texts}
    assert rows["배 고파"] == (1, 10, "2024-03-01 00:07")
    assert rows[FIRST] == (1, 2, "paragraph 2")
    assert texts.failed
    assert "save it as .hwpx" in caplog.text


def test_a_job_and_training_take_documents_only_when_named(folder):
    def job(path):
        files = input_files(path, Reading(), folder)
        return [r.values[0] for file in files for r in file.rows([text_column(None)], Reading())]

    def corpus(path):
        return [line for source in find_sources([path], {}) for line in source.lines()]

    assert job(folder) == CHAT.splitlines()
    assert corpus(folder) == list(filter(None, CHAT.splitlines()))
    assert job(folder / "chat.txt") == ["은행 : 다녀올게\n금방 와", "배 고파"]
    assert corpus(folder / "chat.txt") == ["은행 : 다녀올게", "금방 와", "배 고파"]
    assert job(folder / "story.DOCX") == corpus(folder / "story.DOCX") == [*STORY, NOTE]


def test_a_documents_other_columns_can_be_kept(folder):
    columns = [text_column(None), Column("--keep", "speaker"), Column("--keep", "time")]
    *_, last = read_rows(folder / "chat.txt", columns, Reading())
    assert last.values == ["배 고파", "지수", "2024-03-01 00:07"]
    with pytest.raises(FileError, match="speaker"):
        list(read_rows(folder / "story.DOCX", columns, Reading()))


def test_a_bad_byte_spoils_only_its_paragraph(tmp_path):
    (tmp_path / "a.html").write_bytes("<p>은행<p>배".encode() + b"\xff<p>" + "사과".encode())
    rows = read_rows(tmp_path / "a.html", [text_column(None)], Reading(encoding="utf-8"))
    assert [row.values[0] or row.place for row in rows] == ["은행", "paragraph 2", "사과"]
