"""The page in a real browser, on the bundled model."""

import ast
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from koelmo.model import Embedder
from tests.running import served

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=not is_root, args=[*QUIET, ONLY_LOOPBACK]
        )


@pytest.fixture(scope="module")
def address():
    with served() as client:
        yield str(client.base_url)


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    page.goto(address)
    expect(page.locator("#gates table")).to_be_visible()
    yield page
    page.close()
    assert faults == []


def heat(page):
    cells = [float(text) for text in page.locator("#heat td").all_inner_texts() if text]
    return np.reshape(cells, (int(len(cells) ** 0.5), -1))


def test_it_opens_on_the_models_own_figures(page):
    texts = page.locator("#texts").input_value().splitlines()
    embeddings = Embedder.load().embed(texts, normalize=True)
    vectors = np.array([e.vectors[e.tokens.index("은행")] for e in embeddings])
    np.testing.assert_allclose(heat(page), vectors @ vectors.T, atol=0.006)
    expect(page.locator("#substitutes p")).to_have_count(6)
    expect(page.locator("#gates tr")).to_have_count(7)


@pytest.mark.parametrize("word", ["은행", "배", "눈", "말", "밤"])
def test_each_example_shows_two_senses(page, word):
    page.locator("#examples").get_by_text(word).click()
    expect(page.locator("#word")).to_have_text(word)
    expect(page.locator("#map circle")).to_have_count(6)
    cosines, pairs = heat(page), np.triu_indices(3, 1)
    assert (
        min(cosines[:3, :3][pairs].mean(), cosines[3:, 3:][pairs].mean()) > cosines[:3, 3:].mean()
    )


def test_layer_zero_is_a_single_point(page):
    page.select_option("#layer", "0")
    expect(page.locator("#map circle")).to_have_count(1)
    assert (heat(page) == 1).all()


def test_a_token_can_be_chosen_by_keyboard(page):
    page.locator("#texts").focus()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#word")).to_have_text("에서")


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
def test_typed_text_stays_text_on_the_page_and_in_the_copied_request(page, language):
    typed = "<img src=x onerror=alert(1)> '$(echo 은행)' \"\\"
    page.fill("#texts", typed)
    page.select_option("#language", language)
    expect(page.locator("#sentences")).to_have_text(typed.replace(" ", ""))
    expect(page.locator("img")).to_have_count(0)
    runner = ["sh", "-c"] if language == "curl" else [sys.executable, "-c"]
    printed = subprocess.check_output([*runner, page.locator("#request").inner_text()], text=True)
    tokens = (
        json.loads(printed)["results"][0]["tokens"]
        if language == "curl"
        else ast.literal_eval(printed)
    )
    assert "".join(token["text"] for token in tokens) == typed.replace(" ", "")


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_it_asks_for_the_key_and_shows_the_servers_limits(browser):
    with served("--api-key", "s3cret", "--max-texts", 6) as client:
        page = browser.new_page()
        page.goto(str(client.base_url))
        page.fill("#key", "s3cret")
        page.keyboard.press("Enter")
        expect(page.locator("#gates table")).to_be_visible()
        assert "s3cret" not in page.locator("#request").inner_text()
        page.fill("#texts", "배\n" * 7)
        expect(page.locator("#error")).to_contain_text("max_texts")
        page.close()
