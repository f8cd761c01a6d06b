"""What a visitor does and sees, and a server that can stop and come back on its port."""

import httpx
import numpy as np
from playwright.sync_api import expect

from tests.running import free_port, is_healthy, start, wait_until

expect.set_options(timeout=60_000)


class Server:
    def __init__(self):
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}/"
        self.client = httpx.Client(base_url=self.address, timeout=60, trust_env=False)

    def start(self, *flags):
        self.process = start("serve", "--port", self.port, *flags)
        wait_until(lambda: self.process.poll() is not None or is_healthy(self.client))
        assert self.process.poll() is None, "the server did not start"

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def words(self, text):
        return self.client.post("/v1/senses", json={"texts": [text]}).json()["results"][0]["words"]


def settle(page):
    """Waits until every panel shows the present text and choice."""
    expect(page.locator("#substitutes")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".stale")).to_have_count(0)


def paste(page, *lines):
    page.fill("#texts", "\n".join(lines))
    settle(page)


def sentence(page, number):
    return page.locator(".reading > li").nth(number - 1)


def mark(page, number, written):
    return sentence(page, number).locator(".sentence").get_by_role("button", name=written)


def token(page, number, written):
    tokens = page.locator(".tokens li").nth(number - 1)
    return tokens.get_by_role("button", name=written, exact=True)


PHONE = {"width": 360, "height": 740}


def heat(page):
    cells = [float(text) for text in page.locator("#heat td").all_inner_texts() if text]
    return np.reshape(cells, (int(len(cells) ** 0.5), -1))


def use_names(page):
    return page.locator("#heat th[scope=row]").all_inner_texts()


def hold(page, path):
    """Requests to `path` wait in the returned list until they are continued."""
    held = []
    page.route(f"**/{path}", lambda route: held.append(route))
    return held


def wait_for_request(page, held):
    wait_until(lambda: page.evaluate("true") and held)  # Playwright runs handlers only in a call
    return held.pop()
