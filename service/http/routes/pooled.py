"""One vector a text, as the TEI and OpenAI routes both give it."""

import numpy as np
from starlette.requests import Request

from koelmo.model.arrays import Floats
from koelmo.model.options import Options
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend, Call, Counted, Keep
from koelmo.service.http.errors import RequestError


async def count_non_empty(
    backend: Backend, field: str, given: str | list[str], keep: Keep | None = None
) -> Counted:
    texts = [given] if isinstance(given, str) else given
    if not texts or "" in texts:
        where = f"{field}[{texts.index('')}]" if texts else field
        raise RequestError("Empty", f"{where}: cannot be empty")
    return await backend.count(field, texts, keep)


def reply_bytes(
    backend: Backend,
    field: str,
    counted: Counted,
    dimensions: int | None,
    encoding: replies.EncodingFormat,
) -> float:
    dim = backend.embedder.dim
    if dimensions is not None and not 1 <= dimensions <= dim:
        raise RequestError("Validation", f"dimensions: must be from 1 to {dim}")
    size = len(counted.texts) * (dimensions or dim) * replies.bytes_per_number(encoding)
    backend.check_reply(field, size)
    return size


async def mean_vectors(
    backend: Backend, request: Request, counted: Counted, dimensions: int | None, *, normalize: bool
) -> Floats:
    call = Call(backend.embedder.embed_pooled, Options())
    vectors = np.stack(await backend.run(request, call, counted.texts, counted.sizes))
    return Options(normalize=normalize).scaled(vectors[:, :dimensions])
