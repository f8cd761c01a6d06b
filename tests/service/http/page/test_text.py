"""Whatever a visitor types is shown as it was typed."""

import ast
import json
import subprocess
import sys
import unicodedata

import pytest
from playwright.sync_api import expect

from tests.service.http.page.helpers import paste, settle, use_names

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_marks_stay_on_their_words_after_characters_outside_the_basic_plane(page, form):
    text = unicodedata.normalize(form, "😀👨‍👩‍👧 은행에서 대출했다. 𠮷 😀 은행에 예금했다.")
    word = unicodedata.normalize(form, "은행")
    paste(page, text)
    assert "".join(page.locator(".sentence").all_text_contents()) == text
    assert page.locator(".word[class*=sense-] .form").all_text_contents() == [word, word]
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
    assert page.locator(".sentence").all_text_contents() == [typed]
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


def test_an_example_sets_the_visitors_texts_aside_and_loses_none(page):
    expect(page.locator("#own-text")).to_be_hidden()
    for text in "첫째 글", "둘째 글":
        page.fill("#texts", text)
        for example in page.locator("#examples button").all()[:2]:
            example.click()
    page.reload()
    for text in "둘째 글", "첫째 글", "둘째 글":
        page.click("#own-text")
        expect(page.locator("#texts")).to_have_value(text)


def test_list_numbers_and_dates_are_no_sentences(page):
    sentences = ["1. 은행에 갔다. ", "2024. 3. 5. 배를 탔다! ", '"눈이 온다." ', "끝"]
    paste(page, "".join(sentences))
    assert page.locator(".sentence").all_text_contents() == sentences


def test_copy_just_after_an_edit_gives_the_new_request(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate(
        """() => {
            texts.value = "눈이 내린다";
            texts.dispatchEvent(new Event("input"));
            document.getElementById("copy").click();
        }"""
    )
    expect(page.locator("#copied")).to_have_text("Copied")
    assert "눈이 내린다" in page.evaluate("navigator.clipboard.readText()")
    page.fill("#texts", "배")
    expect(page.locator("#copied")).to_be_empty()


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
        expect(page.locator("#summary")).to_contain_text("Only Korean words are tagged")
        expect(page.locator("#problem")).to_be_empty()
        expect(page.locator("#heat")).to_have_count(1)


def test_invisible_text_has_no_token_to_compare_and_is_no_error(page):
    paste(page, "the bank")
    expect(page.locator("#heat")).to_have_count(1)
    paste(page, "\u200b")
    expect(page.locator("#heat")).to_have_count(0)
    expect(page.locator("#summary")).to_contain_text("Only Korean words are tagged")
    expect(page.locator("#problem")).to_be_empty()
