"""The costliest bodies that we know for each route, at the server's default limits."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from koelmo.service.http.settings import Limits

LIMITS = Limits()
FULL = LIMITS.max_body_bytes - 1000
TOKENS = "/v1/token-embeddings"
TASK_ROUTES = ["/v1/tasks/classifier", "/v1/tasks/tagger", "/v1/tasks/labeller", "/v1/senses"]
SENTENCE = "그는 은행에서 번호표를 뽑고 배를 먹었다. "
ACCEPTED, REFUSED = frozenset([200]), frozenset([400, 413, 422])
BUSY = frozenset([429])

# How each route takes a list of texts. Two of the page's routes take only one.
BODY_OF_ROUTE: dict[str, Callable[[list[str]], Any]] = {
    TOKENS: lambda texts: {"texts": texts, "encoding_format": "base64"},
    "/embed": lambda texts: {"inputs": texts},
    "/embed_all": lambda texts: {"inputs": texts},
    "/tokenize": lambda texts: {"inputs": texts},
    "/v1/embeddings": lambda texts: {"input": texts},
    "/similarity": lambda texts: {"inputs": {"source_sentence": "배", "sentences": texts}},
    "/predict": lambda texts: {"inputs": [[text] for text in texts]},
    **dict.fromkeys(TASK_ROUTES, lambda texts: {"texts": texts}),
    "/page/find": lambda texts: {"word": "은행", "texts": texts},
    "/page/substitutes": lambda texts: {"text": " ".join(texts), "token": 0},
    "/page/gates": lambda texts: {"text": " ".join(texts), "layer": 1},
}


@dataclass(frozen=True)
class Case:
    name: str
    route: str
    statuses: frozenset[int]  # those that are right
    build: Callable[[], Any]  # gives bytes, or a value to send as JSON
    clients: int = 1

    def body(self) -> bytes:
        body = self.build()
        if isinstance(body, bytes):
            return body
        return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


@cache
def unseen_words(characters: int, seed: int = 0) -> str:
    """Random syllables, which no cache has seen. Each is about one token."""
    syllables = [chr(code) for code in range(0xAC00, 0xD7A4)]
    return "".join(random.Random(seed).choices(syllables + [" "] * 4000, k=characters))


def split(text: str, parts: int) -> list[str]:
    size = len(text) // parts
    return [text[part * size : (part + 1) * size] for part in range(parts)]


def filled(start: bytes, item: bytes, end: bytes, count: int | None = None) -> bytes:
    return start + item * (count or FULL // len(item)) + end


COSTLY_JSON: dict[str, Callable[[], bytes]] = {
    "1.3 million keys": lambda: b"{%s}" % b",".join(b'"%d":0' % n for n in range(1_300_000)),
    "millions of lists": lambda: filled(b'{"x":[', b"[],", b"0]}"),
    "millions of objects": lambda: filled(b'{"x":[', b"{},", b"0]}"),
    "deep nesting": lambda: filled(b'{"x":', b"[", b"", 250_000),
    "millions of strings": lambda: filled(b'{"x":[', b'"ab",', b"0]}"),
    "the most values parsed": lambda: filled(b'{"x":[', b'["abcd","efgh",1000],', b"0]}", 250_000),
    "one huge number": lambda: filled(b'{"x":', b"9", b"}"),
    "many long numbers": lambda: filled(b'{"x":[', b"9" * 100 + b",", b"0]}"),
    "hard decimals": lambda: filled(b'{"x":[', b"2.4703282292062327e-324,", b"0]}"),
    "one long key": lambda: filled(b'{"', b"k", '🙂":0}'.encode()),
    "one long option": lambda: filled(b'{"truncation_direction":"', b"K", '🙂"}'.encode()),
    "escapes": lambda: filled(b'{"x":"', b'\\\\\\"', b'"}'),
    "UTF-16 lists": lambda: ('{"x":[' + "[]," * (FULL // 6) + "0]}").encode("utf-16"),
}
OVERLONG_TEXTS: dict[str, Callable[[], list[str]]] = {
    "one giant word": lambda: ["가나" * (FULL // 6)],
    "invisible characters": lambda: ["a" + "\u200b" * (FULL // 3)],
    "combining marks": lambda: ["a" + "\u0301" * (FULL // 2)],
    "spaces, then words": lambda: [" " * (FULL // 2) + "a " * (FULL // 4)],
    "new words, far too many": lambda: split(unseen_words(6_000_000), 2047),
    "new words, a little too many": lambda: split(unseen_words(1_600_000), 2047),
    "one text too long, sent last": lambda: [
        *split(unseen_words(1_000_000), 10),
        unseen_words(150_000),
    ],
}
# These are accepted, except where a route's reply or its own limit is too small for them.
HEAVY_TEXTS: dict[str, Callable[[], list[str]]] = {
    "the longest text": lambda: ["은행 " * 99_000],
    "the longest word": lambda: ["가나" * 45_000],
    "one repeated syllable": lambda: ["가" * 4000],
    "mostly spaces": lambda: [" " * 399_000 + "🙂"] * 9,
    "mostly combining marks": lambda: [("a" + "\u0301" * 15 + " ") * 23_000],
}


def cases() -> Iterator[Case]:
    for route, body_of in BODY_OF_ROUTE.items():
        for name, build in COSTLY_JSON.items():
            yield Case(name, route, REFUSED, build)
        for statuses, group in ((REFUSED, OVERLONG_TEXTS), (ACCEPTED | REFUSED, HEAVY_TEXTS)):
            for name, texts in group.items():
                yield Case(name, route, statuses, lambda f=body_of, texts=texts: f(texts()))
        copies = 1 if route.startswith("/page/") else 2000
        usual = body_of([SENTENCE * 3] * copies if route != "/embed_all" else [SENTENCE] * 2000)
        yield Case("a full batch, as users send it", route, ACCEPTED, lambda body=usual: body)
    yield from _token_vector_cases()
    yield from _concurrent_cases()
    for word, text in (("쓰다", unseen_words(4000)), ("가", "가" * 4000)):
        body = {"word": word, "texts": [text]}
        yield Case(f"the most text, for {word}", "/page/find", ACCEPTED, lambda body=body: body)
    documents = {"inputs": split(unseen_words(1_200_000), 2048)}
    yield Case("the most tokens", "/embed", ACCEPTED, lambda: documents)
    cut = {"inputs": " " * (FULL // 2) + "a " * (FULL // 4), "truncate": True}
    yield Case("a huge text, truncated", "/embed", ACCEPTED, lambda: cut)


def _token_vector_cases() -> Iterator[Case]:
    base64, one_span = {"encoding_format": "base64"}, {"spans": [[[0, 1]]], "layer": "all"}
    half = base64 | {"dtype": "float16"}
    bodies = {
        "200,000 blank tokens": (REFUSED, {"tokens": [["a"] + [""] * 200_000]} | one_span),
        "70,000 blank tokens": (ACCEPTED, {"tokens": [["a"] + [""] * 70_000]} | one_span),
        "a span of a long text": (ACCEPTED, {"texts": ["배 " * 70_000]} | one_span),
        "the longest text's vectors": (ACCEPTED, {"texts": ["배 " * 100_000]} | base64),
        "every layer": (ACCEPTED, {"texts": ["배 " * 48_000], "layer": "all"} | base64),
        "every layer, by word": (
            ACCEPTED,
            {"texts": ["배 " * 48_000], "layer": "all", "unit": "word", "normalize": True} | base64,
        ),
        "the most vectors": (ACCEPTED, {"texts": ["배 " * 160] * 2048} | half),
        "the most spans": (ACCEPTED, {"texts": ["배"], "spans": [[[0, 1]] * 250_000]} | half),
        "a bad span after the most": (
            REFUSED,
            {"texts": ["배\u200b"], "spans": [[[0, 1]] * 250_000 + [[1, 2]]]} | half,
        ),
        "the most own tokens": (REFUSED, {"tokens": [["배"] * 488] * 2048}),
    }
    for name, (statuses, body) in bodies.items():
        yield Case(name, TOKENS, statuses, lambda body=body: body)


def _concurrent_cases() -> Iterator[Case]:
    layers = {"texts": ["배 " * 48_000], "layer": "all", "encoding_format": "base64"}
    yield Case("every layer", TOKENS, ACCEPTED | BUSY, lambda: layers, clients=3)
    for route in ("/embed", "/tokenize", "/v1/tasks/tagger", "/v1/senses"):
        body = BODY_OF_ROUTE[route](["은행 " * 50_000])
        yield Case("a long text", route, ACCEPTED | BUSY, lambda body=body: body, clients=4)
    padded = {"inputs": [" " * 8000 + "🙂"] * 2048}
    yield Case("full bodies", "/embed", ACCEPTED | BUSY, lambda: padded, clients=32)
    for name in ("the most values parsed", "one long key", "escapes"):
        yield Case(name, TOKENS, REFUSED | BUSY, COSTLY_JSON[name], clients=32)
