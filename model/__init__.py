"""Text in, vectors out. Only the names here are public."""

from koelmo.model.embedder import Embedder
from koelmo.model.embedding import Embedding, Token
from koelmo.model.errors import DeviceError, ModelError

__all__ = ["DeviceError", "Embedder", "Embedding", "ModelError", "Token"]
