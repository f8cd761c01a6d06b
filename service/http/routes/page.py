"""The page at `/`, and the routes that only it uses. They are not part of the public API."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, model_validator

from koelmo.model import ModelError
from koelmo.model.apart import embed_apart
from koelmo.model.errors import TaskError
from koelmo.model.inspection.gates import GATES, Gates
from koelmo.model.inspection.language_model import LanguageModel
from koelmo.model.options import Merge, Options
from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import RequestError
from koelmo.service.http.routes.token_schemas import Items, Span

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# The page shows words with the parts of `koelmo read`'s page, which it finds in shared/.
_FOLDERS = {
    "/page": Path(__file__).parents[1] / "page",
    "/page/shared": Path(__file__).parents[3] / "senses/study/page",
}
_FILES = {"/": _FOLDERS["/page"] / "index.html"} | {
    f"{prefix}/{file.relative_to(folder).as_posix()}": file
    for prefix, folder in _FOLDERS.items()
    for file in folder.rglob("*")
    if file.suffix in (".css", ".js")
}
PAGE_PATHS = frozenset(_FILES)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
_MAX_TOKENS = 512
_MAX_CHARACTERS = 4000  # in a request, as in page/text/sentences.js
_MAX_USES = 24  # as in page/text/uses.js
_SUBSTITUTES = 6

_Text = Annotated[str, Field(max_length=_MAX_CHARACTERS)]


class VectorsRequest(BaseModel, extra="forbid", strict=True):
    texts: list[_Text] = Field(min_length=1, max_length=_MAX_USES, fail_fast=True)
    spans: Items[Items[Span]]
    senses_of: _Text | None = None  # the lemma, to get the sense table's vectors
    layer: int | Literal["average"] | None = None
    merge: Merge = "concat"
    alpha: float = Field(0.5, ge=0, le=1)

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if sum(map(len, self.texts)) > _MAX_CHARACTERS or sum(map(len, self.spans)) > _MAX_USES:
            raise ValueError(
                f"must have at most {_MAX_CHARACTERS} characters and {_MAX_USES} spans"
            )
        for text, spans in zip(self.texts, self.spans, strict=True):
            if not all(0 <= start < end <= len(text) for start, end in spans):
                raise ValueError("a span must cover some of its text")
        return self


class SubstitutesRequest(BaseModel, extra="forbid", strict=True):
    text: _Text
    token: int = Field(ge=0)


class GatesRequest(BaseModel, extra="forbid", strict=True):
    text: _Text
    layer: int = Field(ge=1)


def page_routes(backend: Backend) -> APIRouter:
    router, folder = APIRouter(include_in_schema=False), backend.folder
    # Loaded on first use: most servers never show the page.
    language_model = cache(lambda: LanguageModel(folder, backend.embedder))
    gates = cache(lambda: Gates(folder, backend.embedder))

    for path, file in _FILES.items():
        router.get(path)(_sender(file.read_bytes(), _TYPES[file.suffix]))

    async def queued(request: Request, work: Callable[[], Any], tokens: int) -> Any:
        """The page's work waits in the same bounded queue as the rest."""
        try:
            return (await backend.run(request, lambda _: [work()], [None], [tokens]))[0]
        except (ModelError, TaskError, ValueError) as error:
            raise RequestError("Validation", str(error)) from None

    async def token_count(text: str) -> int:
        [count] = (await backend.count("text", [text])).sizes
        if not 0 < count <= _MAX_TOKENS:
            raise RequestError("Validation", f"text: must have from 1 to {_MAX_TOKENS} tokens")
        return count

    def vectors_of(body: VectorsRequest) -> Any:
        spans = [[(start, end) for start, end in some] for some in body.spans]
        if body.senses_of:
            # Imported here, so that a server that only embeds never loads the dictionary's code.
            from koelmo.senses.search.sense_vectors import sense_vectors

            vectors = sense_vectors(backend.sense_tagger(), body.senses_of, body.texts, spans)
        else:
            options = Options(body.layer, body.merge, body.alpha)
            embedded = zip(
                embed_apart(backend.embedder, body.texts, spans, options), spans, strict=True
            )
            vectors = [embedding.span(*span) for embedding, some in embedded for span in some]
        return np.array(vectors).tolist()

    @router.post("/page/vectors")
    async def vectors(body: VectorsRequest, request: Request) -> Any:
        """One for each span, in order."""
        tokens = sum((await backend.count("texts", body.texts)).sizes)
        if body.senses_of:
            await backend.senses.running()
        return await queued(request, lambda: vectors_of(body), tokens)

    @router.post("/page/substitutes")
    async def substitutes(body: SubstitutesRequest, request: Request) -> Any:
        if body.token >= (count := await token_count(body.text)):
            raise RequestError("Validation", f"token: the text has only {count}")
        return await queued(
            request,
            lambda: language_model().substitutes(body.text, body.token, _SUBSTITUTES),
            count,
        )

    @router.post("/page/gates")
    async def mean_gates(body: GatesRequest, request: Request) -> Any:
        count, layer = await token_count(body.text), min(body.layer, folder.manifest.network.depth)
        opened = await queued(request, lambda: gates().along(body.text, layer), count)
        means = {w: dict(zip(GATES, g.mean(2).tolist(), strict=True)) for w, g in opened.items()}
        return {"layer": layer, **means}

    return router


def _sender(content: bytes, media_type: str) -> Callable[[], Any]:
    async def send() -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return send
