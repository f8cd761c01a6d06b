import re

from koelmo.model.runtime.device_memory import DeviceMemoryError
from koelmo.service.http.middleware import _as_refusal
from tests.service.http.helpers import ROUTE


def test_a_chunked_body_is_limited_too(strict):
    assert strict.post(ROUTE, content=iter([b" " * 1000] * 6)).status_code == 413


def test_the_key_guards_all_but_health_and_metrics(strict):
    wrong = {"Authorization": "Bearer s3creT"}
    assert strict.post("/", json={"inputs": "배"}, headers=wrong).status_code == 401
    paths = ["/info", "/v1/models", "/health", "/ping", "/metrics"]
    assert [strict.get(p, headers=wrong).status_code for p in paths] == [401, 401, 200, 200, 200]


def test_logs_and_metrics_hold_no_text_and_no_key(strict, log):
    strict.post(f"{ROUTE}?q=private", json={"texts": ["private"], "private": 1})
    strict.get("/private")
    written = log.read_text() + strict.get("/metrics").text
    assert "Uvicorn running on http://127.0.0.1" in written
    assert not re.search("private|s3cret", written)


def test_cors_is_off_unless_set(server, strict):
    asked = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    allowed = [
        c.options(ROUTE, headers=asked).headers.get("access-control-allow-origin")
        for c in (server, strict)
    ]
    assert allowed == [None, "https://app.example"]


def test_a_gpu_that_is_out_of_memory_asks_the_client_to_try_again():
    reply = _as_refusal(DeviceMemoryError()).response("/embed")
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")


def test_the_api_reference_needs_no_key_and_no_other_host(strict):
    no_key = {"Authorization": ""}
    page = strict.get("/docs", headers=no_key).text
    files = re.findall(r'(?:src|href)="(.*?)"', page)
    assert (len(files), "//" in page) == (3, False)
    assert all(strict.get(file, headers=no_key).is_success for file in files)
