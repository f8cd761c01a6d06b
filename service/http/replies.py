"""JSON written straight from numpy, in fragments, so that a large reply never stalls the server."""

from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import islice
from typing import Any, Literal

import numpy as np
import orjson
import pybase64
from starlette.responses import Response, StreamingResponse

from koelmo.model.arrays import Floats
from koelmo.service.http.helper_threads import in_helper_thread

EncodingFormat = Literal["float", "base64"]
Dtype = Literal["float32", "float16"]

BYTES_PER_JSON_FLOAT = 11
BYTES_PER_JSON_TOKEN = 60

_NUMBERS_PER_FRAGMENT = 3 * 2**14  # a multiple of three, so that base64 fragments join up
_ITEMS_PER_FRAGMENT = 2048
_CHUNK_BYTES = 2**20

Fragments = Iterable[bytes]


def bytes_per_number(encoding: EncodingFormat, dtype: Dtype = "float32") -> float:
    return BYTES_PER_JSON_FLOAT if encoding == "float" else np.dtype(dtype).itemsize * 4 / 3


def json_reply(fragments: Fragments, estimated_bytes: float) -> Response:
    if estimated_bytes <= _CHUNK_BYTES:
        return Response(b"".join(fragments), media_type="application/json")
    return streamed_reply(fragments)


def streamed_reply(fragments: Fragments) -> Response:
    """The fragments are made in a helper thread, only as fast as the client reads them."""

    async def chunks() -> AsyncIterator[bytes]:
        remaining = _chunks(fragments)
        while chunk := await in_helper_thread(lambda: next(remaining, b"")):
            yield chunk

    return StreamingResponse(chunks(), media_type="application/json")


def listed(items: Iterable[Fragments]) -> Iterator[bytes]:
    yield b"["
    for index, item in enumerate(items):
        if index:
            yield b","
        yield from item
    yield b"]"


def fields(plain: dict[str, Any], **written: Fragments) -> Iterator[bytes]:
    """An object of some plain values, followed by those that come as fragments."""
    yield orjson.dumps(plain)[:-1]
    for index, (name, fragments) in enumerate(written.items(), len(plain)):
        yield f'{"," if index else ""}"{name}":'.encode()
        yield from fragments
    yield b"}"


def plain_list(items: Iterable[Any]) -> Iterator[bytes]:
    remaining = iter(items)
    parts = iter(lambda: list(islice(remaining, _ITEMS_PER_FRAGMENT)), [])
    return listed([orjson.dumps(part)[1:-1]] for part in parts)


def array(
    vectors: Floats, encoding: EncodingFormat = "float", dtype: Dtype = "float32"
) -> Fragments:
    if encoding == "base64":
        return _base64(vectors, dtype)
    if vectors.size <= _NUMBERS_PER_FRAGMENT or vectors.ndim == 1:
        return [_dumped(vectors)]
    if vectors.ndim > 2:
        return listed(map(array, vectors))
    rows = max(_NUMBERS_PER_FRAGMENT // vectors.shape[1], 1)
    return listed([_dumped(vectors[at : at + rows])[1:-1]] for at in range(0, len(vectors), rows))


def _dumped(vectors: Floats) -> bytes:
    return orjson.dumps(np.ascontiguousarray(vectors), option=orjson.OPT_SERIALIZE_NUMPY)


def _base64(vectors: Floats, dtype: Dtype) -> Iterator[bytes]:
    numbers, little_endian = vectors.ravel(), np.dtype(dtype).newbyteorder("<")
    yield b'"'
    for at in range(0, len(numbers), _NUMBERS_PER_FRAGMENT):
        part = numbers[at : at + _NUMBERS_PER_FRAGMENT].astype(little_endian, copy=False)
        yield pybase64.b64encode(part.data)
    yield b'"'


def _chunks(fragments: Fragments) -> Iterator[bytes]:
    # Each chunk costs a hop to a thread, and the client has a fixed time to read it.
    waiting = bytearray()
    for fragment in fragments:
        waiting += fragment
        while len(waiting) >= _CHUNK_BYTES:
            yield bytes(waiting[:_CHUNK_BYTES])
            del waiting[:_CHUNK_BYTES]
    yield bytes(waiting)
