"""The page works by keyboard alone, and never loses the focus."""

import pytest
from playwright.sync_api import expect

from tests.service.http.page.helpers import hold, mark, settle, token, wait_for_request

pytestmark = pytest.mark.slow


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_marked_words_are_one_tab_stop_and_the_card_is_next(page):
    page.locator("#examples button").last.focus()
    press(page, "Tab", "ArrowDown", "Enter")
    settle(page)
    expect(mark(page, 2, "은행")).to_be_focused()
    expect(mark(page, 2, "은행")).to_have_attribute("aria-pressed", "true")
    expect(mark(page, 2, "은행")).to_have_accessible_name("은행에")
    press(page, "Tab")
    expect(page.locator("#entries a").first).to_be_focused()


def test_the_link_to_the_vectors_takes_the_focus_to_the_tokens(page):
    page.locator("#entries .onward").focus()
    press(page, "Enter", "Tab", "ArrowRight", "Space")
    settle(page)
    expect(page.locator("#word")).to_have_text("에서")
    expect(token(page, 1, "에서")).to_be_focused()


@pytest.mark.parametrize(
    "place", [".word", "#entries a", ".tokens button", "#heat .scroll", "#request pre"]
)
def test_a_reply_that_redraws_a_panel_leaves_the_focus_where_it_is(page, place):
    held = hold(page, "v1/senses")
    page.fill("#texts", page.locator("#texts").input_value() + " 정말")
    request = wait_for_request(page, held)
    page.locator(place).first.focus()
    request.continue_()
    settle(page)
    expect(page.locator(place).first).to_be_focused()


def test_the_focus_stays_in_its_panel_when_its_word_is_gone(page):
    held = hold(page, "v1/senses")
    page.fill("#texts", "배")
    request = wait_for_request(page, held)
    mark(page, 6, "은행").focus()
    request.continue_()
    settle(page)
    expect(page.locator("#reading")).to_be_focused()


def test_a_control_keeps_the_focus_when_it_changes(page):
    for control in "#layer", "#merge", "#route", "#language":
        page.locator(control).focus()
        press(page, "ArrowDown")
        settle(page)
        expect(page.locator(control)).to_be_focused()
