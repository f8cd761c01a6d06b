"""Whatever a visitor types is shown as it was typed."""

import ast
import json
import subprocess
import sys
import unicodedata

import pytest
from playwright.sync_api import expect

from tests.service.http.page.helpers import paste, settle, use_names, without_hanja

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_marks_stay_on_their_words_after_characters_outside_the_basic_plane(page, form):
    text = unicodedata.normalize(form, "😀👨‍👩‍👧 은행에서 대출했다. 𠮷 😀 은행에 예금했다.")
    word = unicodedata.normalize(form, "은행")
    paste(page, text)
    assert "".join(without_hanja(page.locator(".sentence"))) == text
    assert without_hanja(page.locator(".sentence button[class]")) == [word, word]
    assert page.locator(".tokens [class*=sense-]").all_text_contents() == [word, word]
    assert use_names(page) == ["1", "2"]


def test_a_syllable_being_composed_is_left_alone(page):
    page.fill("#texts", "")
    keyboard = page.context.new_cdp_session(page)
    for stage in "ㅂ", "바", "밤":
        keyboard.send(
            "Input.imeSetComposition", {"text": stage, "selectionStart": 1, "selectionEnd": 1}
        )
        expect(page.locator("#sentences")).to_have_text(stage)
    keyboard.send("Input.insertText", {"text": "밤"})
    expect(page.locator("#texts")).to_have_value("밤")


@pytest.mark.parametrize("language", ["curl", "Python"])
def test_typed_text_stays_text_on_the_page_and_in_the_copied_request(page, server, language):
    typed = "<img src=x onerror=alert(1)> '$(echo 은행)' \"\\"
    page.select_option("#language", language)
    paste(page, typed)
    assert without_hanja(page.locator(".sentence")) == [typed]
    expect(page.locator("#sentences")).to_have_text(typed.replace(" ", ""))
    expect(page.locator("img")).to_have_count(0)

    def run_request():
        runner = ["sh", "-c"] if language == "curl" else [sys.executable, "-c"]
        printed = subprocess.check_output([*runner, page.inner_text("#request pre")], text=True)
        return (json.loads if language == "curl" else ast.literal_eval)(printed)["results"][0]

    def places(words):
        return [(word["lemma"], word["start"]) for word in words]

    assert places(run_request()["words"]) == places(server.words(typed))
    page.select_option("#route", "vectors")
    settle(page)
    assert [token["text"] for token in run_request()["tokens"]] == ["은행"]


def test_the_text_survives_a_reload(page):
    for text in "배를 타고 😀\n\n  섬에 갔다", "":
        page.fill("#texts", text)
        page.reload()
        settle(page)
        expect(page.locator("#texts")).to_have_value(text)
        expect(page.locator(".sentence")).to_have_count(2 if text else 0)


def test_it_works_where_storage_is_blocked(tab, server):
    tab.add_init_script(
        "Object.defineProperty(window, 'sessionStorage', {get() { throw new Error('blocked'); }})"
    )
    tab.goto(server.address)
    paste(tab, "배를 타고 섬에 갔다")
    expect(tab.locator(".sentence")).to_have_count(1)


def test_a_long_text_is_read_up_to_the_limit_and_the_page_says_so(page):
    for text, shown in ("은행에 갔다. " * 500, 100), ("가나다라 " * 2000, 20):
        paste(page, text)
        expect(page.locator(".sentence")).to_have_count(shown)
        expect(page.locator("#reading .notice")).to_contain_text(f"cut after {shown} sentences")
        expect(page.locator("#heat")).to_be_visible()
        expect(page.locator("#texts")).to_have_value(text)


def test_text_with_no_korean_word_still_has_its_tokens_compared(page):
    for text in "the bank\nthe river", "?!", "a\x00b":
        paste(page, text)
        expect(page.locator("#summary")).to_contain_text("No word here")
        expect(page.locator("#problem")).to_be_empty()
        expect(page.locator("#heat")).to_have_count(1)


def test_invisible_text_has_no_token_to_compare_and_is_no_error(page):
    paste(page, "the bank")
    expect(page.locator("#heat")).to_have_count(1)
    paste(page, "\u200b")
    expect(page.locator("#heat")).to_have_count(0)
    expect(page.locator("#summary")).to_contain_text("No word here")
    expect(page.locator("#problem")).to_be_empty()
