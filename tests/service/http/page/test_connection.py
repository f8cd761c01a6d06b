"""A server that is slow, busy, stopped, or wants a key."""

import pytest
from playwright.sync_api import expect

from tests.service.http.page.helpers import PHONE, hold, mark, paste, settle, wait_for_request

pytestmark = pytest.mark.slow
KEY = "s3cret-열쇠"


def test_the_first_request_says_that_it_takes_a_while(tab, server):
    held = hold(tab, "v1/senses")
    tab.goto(server.address)
    request = wait_for_request(tab, held)
    expect(tab.locator("#activity")).to_contain_text("takes a few seconds")
    request.continue_()
    expect(tab.locator("#activity")).to_be_empty()


def test_a_request_under_way_is_shown_and_old_figures_are_marked(page):
    held = hold(page, "v1/senses")
    page.fill("#texts", "배를 타고 섬에 갔다")
    assert page.locator(".panel:not(.stale)").count() == 0  # at once, before any request
    request = wait_for_request(page, held)
    expect(page.locator("#activity")).to_have_text("Working…")
    expect(page.locator("#activity")).to_be_in_viewport()
    label = page.locator("#similarity").evaluate("p => getComputedStyle(p, '::after').content")
    assert label == '"Out of date"'
    request.continue_()
    settle(page)
    expect(page.locator("#activity")).to_be_empty()


def test_a_new_merge_marks_only_the_figures_that_depend_on_it(page):
    held = hold(page, "page/vectors")
    page.select_option("#merge", "sum")
    wait_for_request(page, held)
    stale = page.locator(".stale").evaluate_all("panels => panels.map(panel => panel.id)")
    assert stale == ["similarity", "request"]


def test_a_late_reply_does_not_replace_a_newer_one(page):
    held = hold(page, "v1/senses")
    page.fill("#texts", "배를 타고 섬에 갔다")
    late = wait_for_request(page, held)
    page.fill("#texts", "눈이 내린다")
    wait_for_request(page, held).continue_()
    settle(page)
    late.continue_()
    settle(page)
    expect(page.locator("#sentences")).to_have_text("눈이내린다")


@pytest.mark.parametrize(("status", "words"), [(429, "is busy"), (502, "not answering")])
def test_a_busy_server_or_a_proxy_without_one_is_tried_again(page, status, words):
    page.route("**/v1/senses", lambda route: route.fulfill(status=status, body="<h1>No</h1>"))
    page.fill("#texts", "눈이 내린다")
    expect(page.locator("#problem")).to_contain_text(words)
    page.unroute("**/v1/senses")
    settle(page)
    expect(page.locator("#problem")).to_be_empty()


@pytest.mark.parametrize(("path", "status"), [("v1/senses", 424), ("page/gates", 500)])
def test_a_failed_request_can_be_tried_again(page, path, status):
    page.route(f"**/{path}", lambda route: route.fulfill(status=status, body="No"))
    page.fill("#texts", "눈이 내린다")
    expect(page.locator("#retry")).to_be_in_viewport()
    page.unroute(f"**/{path}")
    page.click("#retry")
    settle(page)
    expect(page.locator("#gates table")).to_be_visible()
    expect(page.locator("#problem")).to_be_empty()
    expect(page.locator("#retry")).to_be_hidden()


def test_the_prompt_for_a_key_is_on_the_screen_wherever_the_visitor_is(page):
    page.set_viewport_size(PHONE)
    page.route("**/page/vectors", lambda route: route.fulfill(status=401, body="No"))
    page.locator("#merge").focus()
    page.select_option("#merge", "sum")
    expect(page.locator("#key")).to_be_in_viewport(ratio=1)
    assert page.evaluate("scrollY") > PHONE["height"]


def test_it_says_when_the_server_stops_and_recovers_when_it_is_back(tab, own_server):
    own_server.start()
    tab.goto(own_server.address)
    settle(tab)
    tab.select_option("#layer", "1")
    mark(tab, 5, "은행").click()
    settle(tab)

    own_server.stop()
    expect(tab.locator("#problem")).to_contain_text("The server is not answering")  # unprompted
    tab.fill("#texts", tab.locator("#texts").input_value() + "\n은행에 예금했다")
    expect(tab.locator("#similarity")).to_have_attribute("aria-busy", "true")

    own_server.start()
    settle(tab)
    expect(tab.locator("#problem")).to_be_empty()
    expect(tab.locator("#map .dot")).to_have_count(7)
    expect(tab.locator("#map .chosen text")).to_have_text("5")
    expect(tab.locator("#layer")).to_have_value("1")
    expect(tab.locator("#texts")).to_be_focused()


def test_the_key_form_never_loses_or_steals_the_focus(tab, own_server):
    own_server.start("--api-key", KEY, "--max-texts", 6)
    tab.goto(own_server.address)
    expect(tab.locator("#key")).to_be_focused()
    tab.keyboard.type("wrong\n")
    expect(tab.locator("#key-problem")).to_have_text("That key was refused.")
    expect(tab.locator("#key")).to_be_focused()

    with tab.expect_response("**/info"):
        tab.fill("#texts", "은행에 갔다")
    expect(tab.locator("#activity")).to_be_empty()
    expect(tab.locator("#texts")).to_be_focused()

    tab.fill("#key", KEY)
    tab.keyboard.press("Enter")
    settle(tab)
    expect(tab.locator("#key-form")).to_be_hidden()
    expect(tab.locator("#texts")).to_be_focused()
    assert "s3cret" not in tab.inner_text("#request") + tab.evaluate(
        "JSON.stringify(sessionStorage)"
    )

    tab.fill("#texts", "배\n" * 7)
    expect(tab.locator("#problem")).to_contain_text("max_texts")
    expect(tab.locator(".panel:not(.stale)")).to_have_count(0)
    paste(tab, "배")
    expect(tab.locator("#problem")).to_be_empty()


def test_the_api_reference_is_drawn_with_no_internet(tab, server):
    tab.goto(f"{server.address.rstrip('/')}/docs")
    tab.wait_for_selector('[data-path="/v1/senses"]')
