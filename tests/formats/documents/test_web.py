import pytest

from koelmo.formats.errors import FileError
from tests.formats.documents.helpers import FIRST, changed, placed, saved

CHAPTER = "EPUB/text/ch001.xhtml"


@pytest.mark.parametrize(
    ("html", "paragraphs"),
    [
        ("<title>탭</title><nav>메뉴</nav><script>x</script><p hidden>숨김<p>글", ["글"]),
        ("<b>은</b>행<wbr>에\n<ruby>銀<rt>은</rt></ruby>&shy;行", ["은행에 銀行"]),
        ("하나<br>둘<br> <br>셋<div>넷</div>다섯", ["하나\n둘", "셋", "넷", "다섯"]),
        ("<pre>하나\n<b>둘</b>\n\n셋</pre>", ["하나\n둘", "셋"]),
        ("<html hidden><nav hidden><nav>x</nav></nav><pre>글<pre>말</pre></pre>", ["글말"]),
        ("<font>" * 3000 + "깊이", ["깊이"]),
    ],
    ids=range(6),
)
def test_a_page_gives_what_a_reader_sees(html, paragraphs, tmp_path):
    assert [text for _, text in placed(saved(tmp_path / "a.html", html))] == paragraphs


def test_markdown_loses_its_markup_and_keeps_its_lines(tmp_path):
    text = '---\ntitle: 제목\n---\n\n**"은행"**에 [갔다](a.html)\n어제\n\n```\n<배>\n```'
    assert placed(saved(tmp_path / "a.md", text)) == [(5, '"은행"에 갔다 어제'), (8, "<배>")]


def test_an_empty_element_of_xhtml_hides_nothing(tmp_path):
    parts = {CHAPTER: lambda text: text.replace("</head>", '<script src="a.js"/></head>')}
    assert FIRST in dict(placed(changed("pandoc.epub", tmp_path, parts))).values()


def test_a_book_is_refused_if_its_text_is_locked_and_not_for_a_font(tmp_path):
    def locking(name):
        part = f'<encryption><CipherReference URI="{name}"/></encryption>'
        return changed("pandoc.epub", tmp_path, {"META-INF/encryption.xml": lambda _: part})

    assert placed(locking("font.otf"))
    with pytest.raises(FileError, match="DRM"):
        placed(locking(CHAPTER))
