"""One vector per text, as the TEI and OpenAI routes both give it."""

from dataclasses import dataclass

import numpy as np
from starlette.requests import Request

from koelmo.model.arrays import Floats
from koelmo.model.options import Options
from koelmo.service.http import replies
from koelmo.service.http.backend import Backend, Call
from koelmo.service.http.errors import RequestError
from koelmo.service.http.limits.costs import Cost, network_bytes
from koelmo.service.http.limits.counting import Keep


@dataclass(frozen=True)
class Pooled:
    vectors: Floats
    tokens: int
    reply_bytes: float


def non_empty(field: str, given: str | list[str]) -> list[str]:
    texts = [given] if isinstance(given, str) else given
    if not texts or "" in texts:
        where = f"{field}[{texts.index('')}]" if texts else field
        raise RequestError("Empty", f"{where}: cannot be empty")
    return texts


async def mean_vectors(
    backend: Backend,
    request: Request,
    field: str,
    given: str | list[str],
    *,
    keep: Keep | None = None,
    dimensions: int | None = None,
    normalize: bool = True,
    bytes_per_number: float = replies.BYTES_PER_JSON_FLOAT,
) -> Pooled:
    texts, embedder = non_empty(field, given), backend.embedder
    if dimensions is not None and not 1 <= dimensions <= embedder.dim:
        raise RequestError("Validation", f"dimensions: must be from 1 to {embedder.dim}")

    def cost_of(sizes: list[int]) -> Cost:
        reply_bytes = len(texts) * (dimensions or embedder.dim) * bytes_per_number
        results = 2 * 4 * len(texts) * embedder.dim  # as rows, and stacked
        return Cost(sizes, reply_bytes, results + network_bytes(embedder, sizes))

    counted, cost = await backend.admit(request, field, texts, cost_of, keep)
    call = Call(embedder.embed_pooled, Options())
    vectors = np.stack(await backend.run(request, call, counted.texts, cost.sizes))
    vectors = Options(normalize=normalize).scaled(vectors[:, :dimensions])
    return Pooled(vectors, sum(counted.sizes), cost.reply_bytes)
