"""Reads a request's body, and refuses JSON that would be costly to parse.

Parsing blocks the event loop, and its cost depends on the number of values, not of bytes. So the
values are counted first, with a few passes over the bytes that build no Python objects.
"""

import asyncio
import json
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from koelmo.service.http.errors import RequestError, limit_error
from koelmo.service.http.settings import MIB, Limits

_MAX_FIELDS = 1000
_MAX_DIGITS = 100
_MAX_OPTION_BYTES = MIB
_TEXT_FIELDS = {b"input", b"inputs", b"sentences", b"source_sentence", b"text", b"texts", b"tokens"}
_STRING_VALUE = re.compile(rb':\s*+"[^"]*')
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
# What the parser and the validator allocate together.
_BYTES_PER_VALUE, _BYTES_PER_LIST = 100, 160


def check_size(size: int, limits: Limits) -> None:
    if size > limits.max_body_bytes:
        message = f"body: larger than max_body_bytes ({limits.max_body_bytes})"
        raise RequestError("Validation", message, status=413)


async def read_body(receive: Receive, timeout: float, on_size: Callable[[int], None]) -> bytes:
    """The client has `timeout` seconds per MiB. `on_size` is told the size so far."""
    body, loop = bytearray(), asyncio.get_running_loop()
    try:
        async with asyncio.timeout(timeout) as deadline:
            while (message := await receive())["type"] == "http.request":
                before = len(body)
                body += message.get("body", b"")
                on_size(len(body))
                if not message.get("more_body"):
                    return bytes(body)
                if len(body) // MIB > before // MIB:
                    deadline.reschedule(loop.time() + timeout)
    except TimeoutError:
        reason = f"body: it did not arrive within client_timeout ({timeout:g} seconds per MiB)"
        raise RequestError("Timeout", reason) from None
    raise ClientDisconnect


def parsed_bytes(body: bytes, limits: Limits) -> int:
    """Estimates the memory of the parsed body. Refuses one that no route could accept."""
    if not (encoding := json.detect_encoding(body)).startswith("utf-8"):
        body = body.decode(encoding, "replace").encode()
    if b"\\" in body:  # once escaped backslashes and quotes are gone, each quote is a delimiter
        body = body.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    characters = np.frombuffer(body, np.uint8)
    outside_strings = ~np.logical_xor.accumulate(characters == ord('"'))
    structure = characters[outside_strings].tobytes()
    lists = structure.count(b"[")
    values = structure.count(b",") + lists
    # There is a list of tokens and a list of spans per text, and a span is a list of two numbers.
    spare = 4 * limits.max_texts + _MAX_FIELDS
    if values > limits.max_request_tokens + spare or lists > limits.max_request_tokens // 4 + spare:
        raise limit_error("body", "max_request_tokens", limits, "more lists or items than")
    if max(map(structure.count, (b":", b"{", b".", b"e", b"E"))) > _MAX_FIELDS:
        message = f"body: more than {_MAX_FIELDS} fields, booleans or decimal numbers"
        raise RequestError("Validation", message)
    if b"0" * (_MAX_DIGITS + 1) in structure.translate(_DIGITS_TO_ZERO):
        raise RequestError("Validation", f"body: a number has more than {_MAX_DIGITS} digits")
    if len(body) > _MAX_OPTION_BYTES:
        _check_options(body, np.flatnonzero(outside_strings & (characters == ord(":"))))
    # One emoji makes Python store a whole string with four bytes per character.
    return 5 * len(body) + _BYTES_PER_VALUE * values + _BYTES_PER_LIST * lists


def _check_options(body: bytes, colons: NDArray[np.intp]) -> None:
    """Only texts may be long. The validator copies a field's name or an option several times."""
    size = previous = 0
    for colon in colons.tolist():
        name_end = max(body.rfind(b'"', previous, colon), previous)
        name_start = max(body.rfind(b'"', previous, name_end) + 1, previous)
        size, previous = size + name_end - name_start, colon
        if size > _MAX_OPTION_BYTES:
            break
        is_text = body[name_start:name_end] in _TEXT_FIELDS
        if not is_text and (value := _STRING_VALUE.match(body, colon)):
            size += value.end() - value.start()
    if size > _MAX_OPTION_BYTES:
        message = f"body: field names and options take more than {_MAX_OPTION_BYTES} bytes together"
        raise RequestError("Validation", message)
