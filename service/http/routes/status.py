"""What an operator asks of the server."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from koelmo.service.http.backend import Backend
from koelmo.service.http.errors import RequestError


def status_routes(backend: Backend) -> APIRouter:
    router, embedder, limits = APIRouter(tags=["status"]), backend.embedder, backend.limits
    about = {
        "model_id": embedder.model_id,
        "version": version("koelmo"),
        "device": embedder.device,
        "threads": backend.threads,
        "dim": embedder.dim,
        "layers": embedder.layers,
        **limits.model_dump(),
        "max_working_bytes": limits.working_bytes,
        "max_batch_tokens": backend.batch_tokens,
        # The rest is for clients of text-embeddings-inference, under its names.
        "served_model_name": embedder.model_id,
        "model_dtype": embedder.precision,
        "model_type": {"embedding": {"pooling": "mean"}},
        "max_input_length": limits.max_text_tokens,
        "max_client_batch_size": limits.max_texts,
        "auto_truncate": False,
        "tokenization_workers": backend.threads,
    }

    @router.get("/health")
    @router.head("/health", include_in_schema=False)
    @router.get("/ping", include_in_schema=False)  # TEI's other name for it
    async def health() -> dict[str, str]:
        if not backend.batcher.alive:
            raise RequestError("Unhealthy", "the model is not running")
        return {"status": "ok"}

    @router.get("/info")
    async def info() -> dict[str, Any]:
        """The model, the device really in use, and the limits."""
        return about

    @router.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """The server's metrics, in Prometheus's text format."""
        return Response(backend.metrics.report(), media_type=CONTENT_TYPE_LATEST)

    return router
