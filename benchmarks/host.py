"""The rate at which one core can feed a GPU: the whole way from text to results, less the network.

Each graph, and each array operation that a GPU would do, returns zeros at once. Batches have a
GPU's size. The time is the process's CPU time, and no sentence comes twice in a round.
"""

import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common import parser, print_markdown, spread
from koelmo.formats.text import read_lines
from koelmo.model import Embedder
from koelmo.model.runtime import onnx_network
from koelmo.model.runtime.device_array import Value
from koelmo.model.runtime.operations import HostOperations
from koelmo.model.runtime.session import Session

TEXTS_PER_CALL = 5000


def zeros(*shape: int) -> Value:
    return np.broadcast_to(np.float32(0), shape)


def run_nothing(session: Session, **inputs: Value) -> list[Value]:
    sizes = {
        axis: size
        for name, axes in session.input_shapes.items()
        for axis, size in zip(axes, inputs[name].shape, strict=True)
    }
    return [zeros(*(sizes.get(a, a) for a in axes)) for axes in session.output_shapes.values()]


def without_network() -> ExitStack:
    stack = ExitStack()
    for replaced in (
        patch.object(Session, "run", run_nothing),
        patch.dict(onnx_network.BATCH_TOKENS, cpu=onnx_network.BATCH_TOKENS["cuda"]),
        patch.dict(onnx_network.CACHED_TOKENS, cpu=onnx_network.CACHED_TOKENS["cuda"]),
        patch.multiple(
            HostOperations,
            gather=lambda _, table, rows: zeros(*rows.shape, table.shape[-1]),
            pooled=lambda _, y, real, wanted: {name: zeros(*y.shape[1:]) for name in wanted},
            copy=lambda *_: None,
        ),
    ):
        stack.enter_context(replaced)
    return stack


def rate(method: str, texts: list[str], model: str | None) -> float:
    embed = getattr(Embedder.load(model, "cpu", threads=1), method)  # with cold caches
    began = time.process_time()
    for at in range(0, len(texts), TEXTS_PER_CALL):
        embed(texts[at : at + TEXTS_PER_CALL])
    return len(texts) / (time.process_time() - began)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("files", type=Path, nargs="+", help="each has one sentence per line")
    flags.add_argument("--sentences", type=int, default=50_000)
    flags.add_argument("--rounds", type=int, default=3)
    given, rows = flags.parse_args(), []
    for path in given.files:
        texts = list(islice(dict.fromkeys(read_lines(path)), given.sentences))
        tokens = np.mean(list(map(len, Embedder.load(given.model).tokenize(texts[::20]))))
        with without_network():
            rates = [
                spread([rate(method, texts, given.model) for _ in range(given.rounds)])
                for method in ("embed_pooled", "embed")
            ]
        rows.append([path.name, tokens, *rates])
    print_markdown(["Text", "Tokens each", "Pooled, sentences/s", "Token vectors"], rows)


if __name__ == "__main__":
    main()
