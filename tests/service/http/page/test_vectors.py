"""The heat map, the map, the substitutes and the gates."""

from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

from koelmo.model import Embedder
from tests.service.http.page.helpers import PHONE, heat, mark, paste, settle, token, use_names

pytestmark = pytest.mark.slow


def shades(page, panel):
    """Each figure in a panel's table, with its cell's colour."""
    cells = page.locator(f"{panel} td[style]")
    return dict(cells.evaluate_all("cells => cells.map(c => [c.innerText, c.style.background])"))


def test_it_shows_the_models_own_figures(page):
    texts = page.locator("#texts").input_value().splitlines()
    embeddings = Embedder.load().embed(texts, normalize=True)
    vectors = np.array([e.vectors[e.tokens.index("은행")] for e in embeddings])
    np.testing.assert_allclose(heat(page), vectors @ vectors.T, atol=0.006)
    expect(page.locator("#substitutes tr")).to_have_count(6)


def test_each_example_shows_two_senses(page):
    examples = page.locator("#examples button").all()
    assert len(examples) == 6
    for example in examples:
        example.click()
        settle(page)
        expect(page.locator("#word")).to_have_text(example.inner_text())
        assert use_names(page) == list("123456")
        expect(page.locator(".sense-key li")).to_contain_text(["1 2 3", "4 5 6"])
        cosines, groups = heat(page), np.repeat([0, 1], 3)
        is_same = groups[:, None] == groups
        # Each use is nearer to both others of its sense than to any of the other sense.
        assert (
            cosines[is_same].reshape(6, 3).min(1) > cosines[~is_same].reshape(6, 3).max(1)
        ).all()


def test_a_verb_gets_the_sense_tables_vectors_and_the_controls_are_explained(page):
    expect(page.locator("#merge-note")).to_contain_text("side by side")
    page.locator("#examples").get_by_text("쓰다").click()
    settle(page)
    expect(page.locator("#heat")).to_contain_text("the sense table's vectors")
    expect(page.locator("#merge")).to_be_disabled()
    page.select_option("#layer", "0")
    settle(page)
    expect(page.locator("#heat")).to_contain_text("the model's vectors")
    expect(page.locator("#layer-note")).to_contain_text("no context")


def test_the_gates_keep_their_labels_when_they_are_scrolled(page):
    page.set_viewport_size(PHONE)
    frame = page.locator("#gates .scroll")
    assert frame.evaluate("node => (node.scrollIntoView(), node.scrollLeft = 999, node.scrollLeft)")
    for label in "Keeps its memory", "Reading right to left":
        expect(frame.get_by_text(label).first).to_be_in_viewport(ratio=0.95)


def test_a_similarity_has_the_same_shade_whatever_stands_beside_it(page):
    lines, among_six = page.locator("#texts").input_value().splitlines(), shades(page, "#heat")
    paste(page, *lines[:2])
    among_two = shades(page, "#heat")
    assert len(set(among_two.values())) == 2
    assert among_two.items() <= among_six.items()
    expect(page.locator("#heat .legend span")).to_contain_text(["0 or less", "1: identical"])


@pytest.mark.parametrize(("layer", "copies"), [("", 1), ("0", 1), ("", 4), ("0", 4)])
def test_no_dot_hides_another_or_leaves_the_map(page, layer, copies):
    page.select_option("#layer", layer)
    paste(page, *page.locator("#texts").input_value().splitlines() * copies)
    frame = page.locator("#map svg").bounding_box()
    dots = page.locator("#map .dot circle").evaluate_all(
        "dots => dots.map(d => d.getBoundingClientRect()).map(b => [b.x, b.y, b.width])"
    )
    assert len(dots) == 6 * copies
    for (*one, width), (*other, _) in combinations(dots, 2):
        assert np.hypot(*np.subtract(one, other)) >= width
    for x, y, width in dots:
        assert 0 <= x - frame["x"] <= frame["width"] - width
        assert 0 <= y - frame["y"] <= frame["height"] - width
    assert (heat(page) == 1).all() == (layer == "0")


def test_the_gates_are_named_by_what_they_do(page, server):
    labels = ["Keeps its memory", "Takes in this token", "Passes memory on"]
    expect(page.locator("#gates tbody th")).to_contain_text(
        ["Reading left to right", *labels, "Reading right to left", *labels]
    )
    expect(page.locator("#gates .legend")).to_contain_text("fully open")
    body = {"text": page.locator("#texts").input_value().splitlines()[0], "layer": 1}
    forget = server.client.post("/page/gates", json=body).json()["forward"]["forget"]
    shown = page.locator("#gates tr", has_text=labels[0]).first.locator("td")
    expect(shown).to_have_text([f"{share:.0%}" for share in forget])


def test_a_word_in_a_longer_token_is_embedded_apart_or_named_as_left_out(page):
    paste(page, "따뜻한 차를 마셨다", "도로에 차가 많아 막힌다", "얼음물이 차가워서 놀랐다")
    mark(page, 1, "차").click()
    settle(page)
    assert use_names(page) == ["1", "2"]
    expect(page.locator("#left-out")).to_contain_text("차가워서 in sentence 3")
    page.select_option("#layer", "0")
    settle(page)
    assert (heat(page) == 1).all()  # 차가 is one token, whose vector is not that of 차

    paste(page, "축구 경기를 봤다", "오늘 경기도 우리 팀이 이겼다", "그는 경기도 수원에 산다")
    mark(page, 1, "경기").click()
    settle(page)
    left_out = "".join(page.locator("#left-out").all_inner_texts())
    for number in "23":  # either reading of 경기도 is right, as long as the page says which
        assert (number in use_names(page)) != (f"경기도 in sentence {number}" in left_out)


def test_a_particle_is_not_compared_with_the_noun_that_is_spelt_like_it(page):
    paste(page, "은행이 문을 열었다", "치과에서 썩은 이를 뽑았다", "가을이 왔다")
    token(page, 1, "이").click()
    settle(page)
    assert use_names(page) == ["1", "3"]
    expect(page.locator("#left-out")).to_contain_text("이를 in sentence 2")


def test_changing_the_layer_or_the_merge_keeps_the_chosen_use(page):
    mark(page, 5, "은행").click()
    settle(page)
    for control, value in ("#layer", "1"), ("#merge", "weighted"), ("#merge", "forward"):
        before = heat(page)
        page.select_option(control, value)
        settle(page)
        assert (heat(page) != before).any()
        expect(token(page, 5, "은행")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#map .chosen text")).to_have_text("5")
        expect(page.locator("#gates")).to_contain_text("Sentence 5")


def test_of_too_many_uses_the_chosen_one_is_always_shown(page):
    paste(page, *["은행에 갔다"] * 30)
    mark(page, 30, "은행").click()
    settle(page)
    assert use_names(page)[-2:] == ["23", "30"]
    expect(page.locator("#similarity")).to_contain_text("24 of the 30 uses")


def test_a_panel_that_the_model_cannot_fill_says_why_and_the_others_work(page):
    refusal = {"error": "this model has no gates to show", "error_type": "Validation"}
    page.route("**/page/gates", lambda route: route.fulfill(status=422, json=refusal))
    paste(page, "은행에 갔다")
    expect(page.locator("#gates")).to_have_text(refusal["error"])
    expect(page.locator("#substitutes tr")).to_have_count(1)
