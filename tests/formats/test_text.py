import gzip
import lzma

import pytest

from koelmo.formats.errors import FileError
from koelmo.formats.folders import find_files
from koelmo.formats.rows import Reading, text_column
from koelmo.formats.tables import read_rows
from koelmo.formats.text import read_lines
from tests.formats.helpers import ENCODINGS, texts_of
from tests.samples import sentences, write_lines


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".XZ", lzma.compress)]
)
def test_lines_read_the_same_however_they_were_saved(tmp_path, encoding, suffix, pack):
    lines = ["그는 은행에 갔다", "", "/", ".", "그는 은행에 갔다"]
    (path := tmp_path / f"a.txt{suffix}").write_bytes(pack("\r\n".join(lines).encode(encoding)))
    assert list(read_lines(path)) == texts_of(path) == lines


def test_bytes_that_are_not_text_are_named_by_line(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("좋은 하루\n".encode() * 50 + b"\xff\xff\n")
    with pytest.raises(FileError, match=r"a.txt, line 51.*--encoding"):
        list(read_lines(path))


def test_a_named_encoding_is_obeyed(tmp_path):
    assert texts_of(write_lines(tmp_path / "a.txt", ["銀行"], "shift_jis"), encoding="sjis") == [
        "銀行"
    ]


def test_a_folder_gives_its_files_without_hidden_ones(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("b.TXT", "more/a.txt", "._b.txt", "notes.md"):
        (tmp_path / name).touch()
    assert find_files([tmp_path]) == [tmp_path / "b.TXT", tmp_path / "more/a.txt"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
@pytest.mark.parametrize("junk", [b"\xff", b"\xb0"])
@pytest.mark.parametrize("count", [2, 200])
def test_a_bad_byte_spoils_only_its_line(tmp_path, encoding, junk, count):
    first, *rest = sentences(count)
    path = tmp_path / "a.txt"
    path.write_bytes(first.encode(encoding) + junk + "\n".join(["", *rest]).encode(encoding))
    bad, *good = read_rows(path, [text_column(None)], Reading())
    assert ("--encoding" in bad.fault, [row.values[0] for row in good]) == (True, rest)
