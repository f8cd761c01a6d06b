"""The opening view: words, their senses, and the word that the page chooses."""

import pytest
from playwright.sync_api import expect

from tests.service.http.page.helpers import PHONE, mark, paste, sentence, settle, token

pytestmark = pytest.mark.slow


def test_it_opens_on_senses_with_hanja_definitions_and_credit(page):
    for number, hanja, definition in (1, "銀行", "돈을"), (5, "銀杏", "은행나무의 열매"):
        expect(mark(page, number, "은행")).to_be_in_viewport()
        expect(sentence(page, number).locator(".word-list")).to_contain_text(hanja)
        mark(page, number, "은행").click()
        expect(page.locator("#entries > .meaning")).to_contain_text(definition)
    for credit in "한국어기초사전", "National Institute of Korean Language", "CC BY-SA 2.0 KR":
        expect(page.locator(".credit")).to_contain_text(credit)


def test_every_word_is_marked_and_those_with_several_entries_are_listed(page, server):
    text = "은행에서 번호표를 뽑고 모자를 썼다. 허리가 아파서 약을 먹었다."
    paste(page, text)
    words = [word for word in server.words(text) if not word["is_part"]]
    ambiguous = [word["lemma"] for word in words if len(word["candidates"]) > 1]
    assert 3 <= len(ambiguous) < len(words)
    expect(page.locator(".word")).to_have_text(text.replace(".", "").split())
    expect(page.locator(".word-list b")).to_have_text(ambiguous)


def test_a_click_shows_the_other_candidates_and_leads_to_the_vectors(page):
    paste(page, "은행에서 대출을 받았다", "은행에 갔다", "햇볕이 강해서 모자를 썼다")
    mark(page, 3, "모자").click()
    expect(page.locator(".headword .origin")).to_have_text("帽子")
    expect(page.locator(".candidates .origin")).to_have_text(["母子"])
    link = "https://krdict.korean.go.kr/dicSearch/SearchView?ParaWordNo=69297"
    expect(page.locator("#entries a").first).to_have_attribute("href", link)

    page.locator("#entries .onward").click()
    settle(page)
    expect(page.locator("#heat")).to_be_in_viewport()
    expect(page.locator("#word")).to_have_text("모자")
    expect(page.locator("#gates")).to_contain_text("Sentence 3")


def test_a_compound_and_its_part_lead_to_each_other(page):
    paste(page, "친구에게 잘못을 사과했다")
    mark(page, 1, "사과").click()
    expect(page.locator("#word")).to_have_text("사과하다")
    for lemma in "사과", "사과하다":
        page.locator(".related button").click()
        expect(page.locator("#word")).to_have_text(lemma)
    assert page.locator(".sentence").all_text_contents() == ["친구에게 잘못을 사과했다"]


def test_a_word_that_no_entry_fits_says_so(page):
    def without_entries(route):
        reply = route.fetch().json()
        for word in reply["results"][0]["words"]:
            word.update(entry=None, origin=None, gloss=None, confidence=0.2, gloss_confidence=0.1)
        route.fulfill(json=reply)

    page.route("**/v1/senses", without_entries)
    paste(page, "은행이")
    expect(page.locator(".word-list")).to_have_text("은행 no entry")
    expect(page.locator("#entries > .meaning")).to_contain_text("No entry")
    expect(page.locator(".unsure, .doubt")).to_have_count(0)
    expect(page.locator(".candidates li")).to_have_count(3)


def test_a_glossary_entry_has_no_link_and_stays_text(page):
    paste(page, "뷁뷁이 인형을 샀다")
    token(page, 1, "뷁").first.click()
    expect(page.locator("#word")).to_have_text("뷁뷁이")
    expect(page.locator("#entries > .meaning")).to_contain_text("<b>우리 회사</b>")
    expect(page.locator("#entries a:not(.onward)")).to_have_count(0)


def test_for_pasted_text_it_chooses_an_ambiguous_word_and_not_a_particle(page):
    token(page, 1, "에서").click()
    expect(page.locator("#word")).to_have_text("에서")
    paste(page, "학교에서 공부를 한다", "항구에서 배를 탄다", "과수원에서 달콤한 배를 수확한다")
    expect(page.locator("#word")).to_have_text("배")


def test_the_visitors_choice_outlasts_an_edit(page):
    lines = page.locator("#texts").input_value().splitlines()
    mark(page, 5, "은행").click()
    paste(page, "첫 줄을 더한다", *lines)
    expect(mark(page, 6, "은행")).to_have_attribute("aria-pressed", "true")


def test_a_phone_shows_what_a_choice_opens_and_nothing_sticks_out(page):
    page.set_viewport_size(PHONE)
    chosen = mark(page, 4, "은행")
    chosen.evaluate("node => node.scrollIntoView({block: 'end'})")
    chosen.click()
    expect(page.locator("#entries summary")).to_be_in_viewport(ratio=1)
    word, card = chosen.bounding_box(), page.locator("#card").bounding_box()
    assert 0 < word["y"] < card["y"] - word["height"]

    page.click(".onward")
    expect(page.locator("#card")).to_be_hidden()
    expect(page.locator("#heat table")).to_be_in_viewport(ratio=0.95)
    token(page, 1, "에서").evaluate("node => node.scrollIntoView({block: 'end'})")
    token(page, 1, "에서").click()
    settle(page)
    expect(page.locator("#heat table")).to_be_in_viewport(ratio=0.95)

    paste(page, "배 " * 30, "a" * 300)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
