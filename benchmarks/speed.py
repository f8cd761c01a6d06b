"""Times koelmo and other encoders from text to vectors, on the same sentences and cores."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import onnxruntime
import torch
from matplotlib.figure import Figure

from benchmarks import peers
from benchmarks.common import (
    MINI_LM,
    XLM_R,
    homonym_file,
    homonym_score,
    parser,
    print_markdown,
    seconds,
    spread,
    unseen_sentences,
    value_of,
)
from koelmo.evaluation.homonyms import Homonyms
from koelmo.evaluation.hugging_face import hugging_face_encoder
from koelmo.model import Embedder
from koelmo.model.config import NetworkConfig
from koelmo.model.folder import ModelFolder
from koelmo.model.text.characters import PADDING, spell
from koelmo.training.export.graph_builder import GraphBuilder

BATCH_SIZES = (8, 16, 32, 64, 128)
LATENCY_SENTENCES = 40
OURS, OURS_INT8, XLM, MINI = (
    "koelmo",
    "koelmo, int8",
    "XLM-R base, torch",
    "MiniLM-L12, int8, onnxruntime",
)


def useful_flops(config: NetworkConfig, embedder: Embedder, texts: list[str]) -> int:
    """Counts matrix products only, without padding, and the encoder once per distinct token."""
    tokens = [token.text for split in embedder.tokenize(texts) for token in split]
    cells = 2 * config.depth * 4 * config.hidden * (config.width + config.hidden)
    projections = 2 * config.depth * config.hidden * config.width * (config.hidden != config.width)
    per_token = cells + projections + (2 * config.width + config.word_dim) * config.word_dim
    per_symbol = config.filter_width * config.symbol_dim * config.filters
    per_spelling = 2 * config.highways * config.filters**2 + config.width * (
        config.filters + config.word_dim
    )
    symbols = int((spell(distinct := list(set(tokens))) != PADDING).sum())
    return 2 * (len(tokens) * per_token + symbols * per_symbol + len(distinct) * per_spelling)


def matrix_flops(threads: int, side: int = 2048) -> float:
    """The fastest of numpy's, torch's and onnxruntime's large float32 products."""
    a = np.random.default_rng(0).random((side, side), np.float32)
    g = GraphBuilder("product", (2).to_bytes(8, "little") + b"{}")
    graph = g.build({"y": (g.op("MatMul", g.input("x", a.shape), a), a.shape)})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session, b = (
        onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"]),
        torch.from_numpy(a),
    )
    products = (lambda: a @ a, lambda: b @ b, lambda: session.run(None, {"x": a}))
    return 2 * side**3 / min(median(seconds(product) for _ in range(9)) for product in products)


def seconds_per_token(embedder: Embedder, texts: list[str], tokens: int) -> float:
    text = " ".join(texts)
    text = text[: embedder.tokenize([text])[0][tokens - 1].end]
    return median(seconds(embedder.embed, [text]) for _ in range(3)) / tokens


def plot(path: Path, rates: dict[str, list[float]], scores: dict[str, float]) -> None:
    axes = Figure((6.4, 3.4), layout="constrained").subplots()
    for name, score in scores.items():
        axes.scatter(
            rate := median(rates[name]), score, s=60, color="C0" if OURS in name else "grey"
        )
        axes.annotate(
            name.split(",")[0], (rate, score), (0, 8), textcoords="offset points", ha="center"
        )
    axes.set(xscale="log", xlabel="Sentences per second", ylabel="Homonym score (50 is chance)")
    axes.margins(0.15, 0.2)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.figure.savefig(path, dpi=120)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    flags.add_argument("--sentences", type=int, default=1000)
    flags.add_argument("--rounds", type=int, default=5)
    flags.add_argument("--plot", type=Path, help="also score homonyms, and draw them here")
    given = flags.parse_args()
    everything, folder = unseen_sentences(given.data), ModelFolder(given.model)
    texts, singles = everything[: given.sentences], everything[-LATENCY_SENTENCES:]
    sample = everything[-256 - LATENCY_SENTENCES : -LATENCY_SENTENCES]
    embedder = Embedder.load(given.model, given.device)
    torch.set_num_threads(embedder.threads)

    # Each round loads koelmo afresh, so that its caches are cold.
    starts: dict[str, Callable[[], peers.Embed]] = {
        OURS: lambda: Embedder.load(given.model, given.device).embed,
        OURS_INT8: lambda: Embedder.load(given.model, precision="int8").embed,
    }
    for name, engine in {
        "koelmo's network, eager torch": peers.koelmo_in_torch(folder, given.device),
        MINI: peers.mini_lm_int8(embedder.threads),
        XLM: peers.in_torch(XLM_R, given.device),
    }.items():
        starts[name] = partial(
            lambda embed: embed, peers.at_best_batch_size(engine, sample, BATCH_SIZES)
        )

    rates, waits = ({name: [] for name in starts} for _ in range(2))
    shares, flops = [], useful_flops(folder.manifest.network, embedder, texts)
    for _ in range(given.rounds):
        peak = matrix_flops(embedder.threads)
        for name, start in starts.items():
            time.sleep(0.5)  # the last engine's threads stop spinning
            rates[name].append(len(texts) / seconds(start(), texts))
            embed = start()
            waits[name].append(1000 * median(seconds(embed, [text]) for text in singles))
        shares.append(100 * flops * rates[OURS][-1] / len(texts) / peak)

    print(f"{embedder.model_id} on {embedder.device}, {embedder.threads} threads\n")
    rows = [
        [
            name,
            spread(rates[name]),
            spread(waits[name], ".1f"),
            median(rates[OURS]) / median(rates[name]),
            median(waits[name]) / median(waits[OURS]),
        ]
        for name in starts
    ]
    print_markdown(
        ["Engine", "Sentences/s", "One sentence, ms", "koelmo's lead in rate", "in latency"], rows
    )
    if given.device == "cpu":
        print(f"Inference: {spread(shares)}% of matrix-multiply speed ({peak / 1e9:.0f} GFLOP/s)")
    long, short = (seconds_per_token(embedder, everything, tokens) for tokens in (100_000, 10_000))
    print(f"Time per token at 100,000 tokens against 10,000: {long / short:.2f}")

    homonyms, rounded = (
        Homonyms.read(homonym_file(given.data)),
        Embedder.load(given.model, precision="int8"),
    )
    scores = {OURS: homonym_score(homonyms, embedder)}
    print(f"Homonyms: {scores[OURS]:.1f}, and in int8 {homonym_score(homonyms, rounded):.1f}")
    for layer in (None, 2):
        together = zip(texts[:200], rounded.embed(texts, layer=layer), strict=False)
        shift = max(
            np.abs(rounded.embed([text], layer=layer)[0].vectors - e.vectors).max()
            for text, e in together
        )
        print(f"int8, layer {layer}: a number moves with its batch by {shift:.0e} at most")
    if given.plot:
        for name, model in ((XLM, XLM_R), (MINI, MINI_LM)):
            scores[name] = value_of(list(homonyms.scores(hugging_face_encoder(model))), "homonyms")
            print(f"Homonyms, {model} in float32, centred, at its best layer: {scores[name]:.1f}")
        plot(given.plot, rates, scores)


if __name__ == "__main__":
    main()
