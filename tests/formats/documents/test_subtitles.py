import logging

import pytest

from koelmo.formats.errors import FileError
from tests.formats.documents.helpers import placed, saved

SUBTITLES = {
    "srt": """1
00:00:01,500 --> 00:00:03,000
{\\an8}<font color="red"><i>은행</i>에</font>
갔다

2
00:00:04,000 --> 00:00:05,000

3
01:02:03,000 --> 01:02:05,000
<Parasite> & 2024
""",
    "vtt": """WEBVTT

NOTE 번역 메모

intro
00:01.500 --> 00:03.000 align:start
<v 민수><c.red>은행</c>에
갔다

NOTE 또 메모

ending
01:02:03.000 --> 01:02:05.000
&lt;Parasite&gt; &amp; 2024""",
    "smi": """<SAMI><HEAD><TITLE>제목</TITLE><STYLE><!-- P {} --></STYLE></HEAD><BODY>
<SYNC Start=1500><P Class=ENCC><b>은행</b>에<br>갔다<P Class=KRCC>I went to the bank
<SYNC Start=3000><P Class=ENCC>&nbsp;
<sync start="3723000ms"><p class=encc><Parasite> & 2024
</BODY></SAMI>""",
    "ass": """[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.50,0:00:03.00,Default,,0,0,0,,{\\i1}은행{\\i0}에\\N갔다
Dialogue: 1,0:00:01.50,0:00:03.00,Default,,0,0,0,,은행에\\N갔다
Comment: 0,0:00:04.00,0:00:05.00,Default,,0,0,0,,메모
Dialogue: 0,0:00:04.00,0:00:05.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9
Dialogue: 0,1:02:03.00,1:02:05.00,Default,,0,0,0,,<Parasite> & 2024
""",
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
@pytest.mark.parametrize("kind", SUBTITLES)
def test_a_cue_is_its_words_and_its_time(kind, encoding, tmp_path):
    path = saved(tmp_path / f"a.{kind}", SUBTITLES[kind].replace("\n", "\r\n"), encoding)
    assert placed(path) == [("00:00:01", "은행에 갔다"), ("01:02:03", "<Parasite> & 2024")]


def test_the_programs_logging_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    assert placed(saved(tmp_path / "a.ass", SUBTITLES["ass"]))
    assert logging.root.handlers == []


def test_rolling_captions_give_each_line_once(tmp_path):
    cues = [" \n은행에<00:00:01.500><c> 갔다</c>", "은행에 갔다\n ", "은행에 갔다\n배<c>가</c>"]
    timed = (f"00:00:0{n}.000 --> 00:00:0{n}.900\n{cue}" for n, cue in enumerate(cues))
    path = saved(tmp_path / "a.vtt", "\n\n".join(["WEBVTT", *timed]))
    assert placed(path) == [("00:00:00", "은행에 갔다"), ("00:00:02", "배가")]


@pytest.mark.parametrize("kind", SUBTITLES)
def test_a_file_without_cues_is_refused(kind, tmp_path):
    with pytest.raises(FileError, match="--format"):
        placed(saved(tmp_path / f"a.{kind}", "은행에 갔다\n"))
