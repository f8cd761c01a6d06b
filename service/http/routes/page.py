"""The page at `/`, and the routes that only it uses. They are not part of the public API."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from koelmo.model import ModelError
from koelmo.model.errors import TaskError
from koelmo.model.inspection.gates import GATES, Gates
from koelmo.model.inspection.language_model import LanguageModel
from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import RequestError

_FOLDER = Path(__file__).parents[1] / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {
    "/" if file.name == "index.html" else f"/page/{file.relative_to(_FOLDER).as_posix()}": file
    for file in _FOLDER.rglob("*")
    if file.suffix in _TYPES
}
PAGE_PATHS = frozenset(_FILES)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
_MAX_TOKENS = 512
_MAX_CHARACTERS = 4000  # in a request. These two are the limits in page/text/sentences.js.
_MAX_SENTENCES = 100
_MAX_WORD_CHARACTERS = 200
_SUBSTITUTES = 6

_Text = Annotated[str, Field(max_length=_MAX_CHARACTERS)]


class FindRequest(BaseModel, extra="forbid", strict=True):
    word: str = Field(max_length=_MAX_WORD_CHARACTERS, pattern=r"\S")
    texts: list[_Text] = Field(min_length=1, max_length=_MAX_SENTENCES, fail_fast=True)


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
        except (ModelError, TaskError) as error:
            raise RequestError("Validation", str(error)) from None

    async def token_count(text: str) -> int:
        [count] = (await backend.count("text", [text])).sizes
        if not 0 < count <= _MAX_TOKENS:
            raise RequestError("Validation", f"text: must have from 1 to {_MAX_TOKENS} tokens")
        return count

    def occurrences(body: FindRequest) -> Any:
        # Imported here, so that a server that only embeds never loads the dictionary's code.
        from koelmo.senses.sense_tagger import reader_of
        from koelmo.senses.words.finder import WordFinder

        # The tagger's locator knows the operator's glossary.
        finder = WordFinder(body.word, reader_of(backend.sense_tagger()).locator)
        found = zip(body.texts, finder.find(body.texts, backend.embedder), strict=True)
        return [{"uses": uses, "matches": finder.matches(text)} for text, uses in found]

    @router.post("/page/find")
    async def find(body: FindRequest, request: Request) -> Any:
        """For each text, the word's `uses`, and the `matches` of its letters, used or not."""
        if sum(map(len, body.texts)) > _MAX_CHARACTERS:
            message = f"texts: must have at most {_MAX_CHARACTERS} characters in all"
            raise RequestError("Validation", message)
        tokens = sum((await backend.count("texts", body.texts)).sizes)
        await backend.senses.running()
        return await queued(request, lambda: occurrences(body), tokens)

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
