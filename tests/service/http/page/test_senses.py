"""The opening view: ambiguous words, their senses, and the word that the page chooses."""

import pytest
from playwright.sync_api import expect

from tests.service.http.page.helpers import mark, paste, sentence, settle, token, without_hanja

pytestmark = pytest.mark.slow


def test_it_opens_on_senses_with_hanja_definitions_and_credit(page):
    for number, hanja, definition in (1, "銀行", "돈을"), (5, "銀杏", "은행나무의 열매"):
        expect(mark(page, number, "은행")).to_be_in_viewport()
        expect(mark(page, number, "은행").locator("rt")).to_have_text(hanja)
        expect(sentence(page, number).locator(".definitions")).to_contain_text(definition)
    for credit in "한국어기초사전", "National Institute of Korean Language", "CC BY-SA 2.0 KR":
        expect(page.locator(".credit")).to_contain_text(credit)


def test_the_words_with_several_entries_are_marked_and_no_others(page, server):
    text = "은행에서 번호표를 뽑고 모자를 썼다. 배가 아파서 약을 먹었다."
    paste(page, text)
    words = server.words(text)
    ambiguous = [word for word in words if len(word["candidates"]) > 1]
    assert 3 < len(ambiguous) < len(words)
    marked = without_hanja(page.locator(".sentence button"))
    assert marked == [text[word["start"] : word["end"]] for word in ambiguous]
    expect(page.locator(".definitions .gloss")).to_have_text([w["gloss"] for w in ambiguous])


def test_a_click_shows_the_other_candidates_and_leads_to_the_vectors(page):
    paste(page, "은행에서 대출을 받았다", "은행에 갔다", "햇볕이 강해서 모자를 썼다")
    mark(page, 3, "모자").click()
    candidates = page.locator("#entries .candidates li")
    expect(candidates.locator(".origin")).to_have_text(["帽子", "母子"])
    expect(candidates.first).to_have_attribute("aria-current", "true")
    link = "https://krdict.korean.go.kr/dicSearch/SearchView?ParaWordNo=69297"
    expect(candidates.first.get_by_role("link")).to_have_attribute("href", link)

    page.locator("#entries .onward").click()
    settle(page)
    expect(page.locator("#heat")).to_be_in_viewport()
    expect(page.locator("#word")).to_have_text("모자")
    expect(page.locator("#gates")).to_contain_text("Sentence 3")


def test_a_compound_and_its_part_lead_to_each_other(page):
    paste(page, "친구에게 잘못을 사과했다")
    mark(page, 1, "사과").click()
    for lemma in "사과하다", "사과":
        page.locator("#entries").get_by_role("button", name=lemma, exact=True).click()
        expect(page.locator("#word")).to_have_text(lemma)
    assert without_hanja(page.locator(".sentence")) == ["친구에게 잘못을 사과했다"]


def test_a_word_that_no_entry_fits_says_so(page):
    def without_entries(route):
        reply = route.fetch().json()
        for word in reply["results"][0]["words"]:
            word.update(entry=None, origin=None, gloss=None, confidence=0.6)
        route.fulfill(json=reply)

    page.route("**/v1/senses", without_entries)
    paste(page, "은행이")
    expect(page.locator(".definitions")).to_have_text(
        "은행 No entry of the dictionary fits. unsure"
    )
    expect(page.locator("#entries [aria-current]")).to_contain_text("No entry")
    expect(page.locator("#entries .candidates li")).to_have_count(3)


def test_a_glossary_entry_has_no_link_and_stays_text(page):
    paste(page, "뷁뷁이 인형을 샀다")
    token(page, 1, "뷁").first.click()
    expect(page.locator("#word")).to_have_text("뷁뷁이")
    expect(page.locator("#entries .candidates")).to_contain_text("<b>우리 회사</b>")
    expect(page.locator("#entries .candidates a")).to_have_count(0)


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


def test_a_phone_shows_the_card_under_its_sentence_and_nothing_sticks_out(page):
    page.set_viewport_size({"width": 360, "height": 740})
    chosen = mark(page, 4, "은행")
    chosen.evaluate("node => node.scrollIntoView({block: 'center'})")
    before = chosen.bounding_box()["y"]
    chosen.click()
    expect(sentence(page, 4).locator(".candidates")).to_be_in_viewport()
    assert chosen.bounding_box()["y"] == pytest.approx(before, abs=2)

    paste(page, "배 " * 30, "a" * 300)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
