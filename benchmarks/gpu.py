"""On a GPU: parity with the CPU, and rate and latency beside XLM-R base in float16."""

from statistics import median

import numpy as np
import torch

from benchmarks import peers
from benchmarks.common import XLM_R, parser, print_markdown, seconds, spread, unseen_sentences
from koelmo.model import Embedder

BATCH_SIZES = (64, 256, 1024)
LATENCY_SENTENCES = 100
TOLERANCE = 1e-4


def largest_difference(ours: Embedder, reference: Embedder, texts: list[str]) -> float:
    pairs = zip(ours.embed(texts, layer="all"), reference.embed(texts, layer="all"), strict=True)
    tokens = max(np.abs(a.vectors - b.vectors).max() for a, b in pairs)
    pooled = np.abs(ours.embed_pooled(texts) - reference.embed_pooled(texts)).max()
    return float(max(tokens, pooled))


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--device", default="cuda", choices=["cuda", "cpu"], help="cpu rehearses")
    flags.add_argument("--sentences", type=int, default=5000)
    flags.add_argument("--rounds", type=int, default=5)
    given = flags.parse_args()
    texts, on_gpu = unseen_sentences(given.data)[: given.sentences], given.device == "cuda"
    embedder = Embedder.load(given.model, given.device)
    print(f"{embedder.model_id} on {torch.cuda.get_device_name() if on_gpu else 'the CPU'}")

    checked = [*texts[:500], " ".join(texts[:30]), " ".join(texts)]
    difference = largest_difference(embedder, Embedder.load(given.model, "cpu"), checked)
    print(f"Largest difference from the CPU: {difference:.1e}\n")

    peer = peers.in_torch(XLM_R, given.device, torch.float16 if on_gpu else torch.float32)
    engines: dict[str, peers.Embed] = {
        "koelmo, token vectors": embedder.embed,
        "koelmo, pooled": embedder.embed_pooled,
        "XLM-R base, token vectors": peers.at_best_batch_size(peer, texts[:2048], BATCH_SIZES),
    }
    rates, waits = ({name: [] for name in engines} for _ in range(2))
    for _ in range(given.rounds):
        for name, embed in engines.items():  # each ends with a download, so the clock waits
            rates[name].append(len(texts) / seconds(embed, texts))
            singles = texts[-LATENCY_SENTENCES:]
            waits[name].append(1000 * median(seconds(embed, [text]) for text in singles))
    rows = [[name, spread(rates[name]), spread(waits[name], ".1f")] for name in engines]
    print_markdown(["Engine", "Sentences/s", "One sentence, ms"], rows)
    if difference > TOLERANCE:
        raise SystemExit(f"The vectors differ from the CPU's by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
