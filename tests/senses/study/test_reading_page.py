"""The page of `koelmo read`, opened from its file in a real browser."""

import unicodedata

import pytest
from playwright.sync_api import expect

from koelmo.formats.searched_texts import TextRow
from koelmo.senses.study.passages import tagged_passages
from koelmo.senses.study.reading_page import reading_page

pytestmark = pytest.mark.slow
LINES = ["은행에서 대출을 받았다.", "No Korean here.", "삼촌은 발이 넓어서 아는 사람이 많다."]


@pytest.fixture
def opened(tab, tagger, tmp_path):
    def open_page(*lines, title="글"):
        rows = [TextRow("a.txt", n, n + 1, None, text) for n, text in enumerate(lines or LINES)]
        path = tmp_path / "page.html"
        path.write_bytes(reading_page(title, tagged_passages(rows, tagger)).encode())
        tab.goto(path.as_uri())
        return tab

    return open_page


def word(page, written):
    return page.locator("#text").get_by_role("button", name=written)


def test_each_word_opens_what_the_tagger_says_of_it(opened, tagger):
    text = "어제 나무에서 떨어진 은행을 주워 구워 먹고 모자를 썼다"
    page, [words] = opened(text), tagger.tag([text])
    for button, w in zip(page.locator(".word").all(), words, strict=True):
        button.click()
        expect(page.locator(".headword")).to_contain_text(f"{w.lemma} {w.origin or ''}")
        for shown in filter(None, [w.gloss, w.english, w.english_definition]):
            expect(page.locator("#meaning > .meaning")).to_contain_text(shown)
        for shown in filter(None, [w.pronunciation, w.level, w.pos]):
            expect(page.locator("#meaning")).to_contain_text(shown)
        others = [gloss.gloss for c in w.candidates for gloss in c.glosses][1:]
        assert sorted(page.locator(".candidates .gloss").all_text_contents()) == sorted(others)
        line = button.locator(".form").evaluate(
            "node => getComputedStyle(node).textDecorationStyle"
        )
        assert (line == "dotted") == (round(w.gloss_confidence, 2) < 0.7)
    for credit in "한국어기초사전", "표준국어대사전", "CC BY-SA 2.0 KR":
        expect(page.locator("footer")).to_contain_text(credit)


def test_an_idiom_is_marked_whole_and_leads_to_its_words(opened):
    page = opened()
    expect(page.locator(".word.idiom")).to_have_text("발이 넓어서")
    page.click(".word.idiom")
    expect(page.locator(".headword")).to_have_text("발이 넓다")
    page.locator(".related button", has_text="넓다").click()
    expect(page.locator(".headword")).to_contain_text("[널따]")


def test_the_text_stays_text_and_its_words_stay_in_place(opened):
    markup = '</script><img src=x onerror=alert(1)> <!-- {{ 7 }} &amp; "은행"'
    decomposed = unicodedata.normalize("NFD", "은행")
    page = opened(markup, f"😀𠮷\r\n\0 {decomposed}", title="</title><b>")
    assert page.locator("#text p").all_text_contents() == [markup, f"😀𠮷\n\ufffd {decomposed}"]
    assert page.locator(".word").all_text_contents() == ["은행", decomposed]
    assert page.title() == page.inner_text("h1") == "</title><b>"


def test_levels_are_highlighted_and_printed_with_each_meaning_once(opened):
    page = opened(LINES[0], LINES[0])
    bank = word(page, "은행").first.locator(".form")
    expect(bank).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.get_by_label("Beginner").check()
    expect(bank).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".word-list b")).to_have_text(["은행", "받다"])
    expect(page.locator("#card")).to_be_hidden()
    expect(page.locator("footer")).to_be_visible()


def test_it_works_by_keyboard(opened):
    page = opened()
    page.get_by_label("Word lists").focus()
    for key in "Tab", "ArrowRight", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".headword")).to_contain_text("대출")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".headword")).to_contain_text("삼촌")
    page.keyboard.press("Tab")
    expect(page.locator("#card a")).to_be_focused()
    page.keyboard.press("Escape")
    expect(word(page, "삼촌")).to_be_focused()


def test_on_a_phone_the_card_is_on_the_screen_and_does_not_hide_its_word(opened):
    page = opened("a" * 200, *LINES * 3)
    page.set_viewport_size({"width": 340, "height": 640})
    (last := page.locator(".word").last).click()
    expect(page.locator("#meaning > .meaning")).to_be_in_viewport(ratio=1)
    box = last.bounding_box()
    assert 0 < box["y"] < page.locator("#card").bounding_box()["y"] - box["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.click("#close")
    expect(page.locator("#card")).to_be_hidden()


def test_a_long_text_gets_its_buttons_as_it_is_read(opened):
    page = opened(*[LINES[0]] * 600, "섬에 갔다")
    assert page.locator(".word").count() < 600
    page.locator("footer").scroll_into_view_if_needed()
    word(page, "섬").click()
    expect(page.locator("#meaning")).to_contain_text("island")
