"""Text in, vectors out. Only the names here are public."""

import os

# onnxruntime otherwise writes a device id under HOME and queues events for upload. It reads this
# variable when it is first imported, and child processes inherit it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from koelmo.model.embedder import Embedder
from koelmo.model.embedding import Embedding, Token
from koelmo.model.errors import DeviceError, ModelError
from koelmo.model.folder import restore

__all__ = ["DeviceError", "Embedder", "Embedding", "ModelError", "Token", "restore"]
