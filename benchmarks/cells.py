"""Plain RNN, GRU and LSTM cells, at depths one to three, each trained for the same time."""

from itertools import product
from pathlib import Path
from statistics import median

import torch
from matplotlib.figure import Figure
from torch import nn
from torch.nn import functional

from benchmarks.common import homonym_file, homonym_score, parser, print_markdown, seconds
from benchmarks.trials import trial
from koelmo.evaluation.homonyms import Homonyms
from koelmo.model import Embedder
from koelmo.model.config import Cell
from koelmo.model.folder import ModelFolder
from koelmo.model.network.stack import RecurrentLayer
from koelmo.training.recipe import Budget, Recipe

CELLS = ("rnn", "gru", "lstm")
DISTANCES = (2, 5, 10, 20, 40)
SYMBOLS, WIDTH, STEPS, BATCH = 8, 32, 1000, 32


def recall(cell: Cell, distance: int) -> float:
    """Trains one layer to name the symbol from `distance` steps ago. Returns its accuracy."""
    torch.manual_seed(0)
    layer = RecurrentLayer(Recipe(width=WIDTH, hidden=WIDTH, cell=cell).network(pieces=1, terms=1))
    network = nn.Sequential(nn.Embedding(2 * SYMBOLS, WIDTH), layer, nn.Linear(WIDTH, SYMBOLS))
    optimizer = torch.optim.Adam(network.parameters(), 0.005)

    def guessed(count: int) -> tuple[torch.Tensor, torch.Tensor]:
        symbols = torch.randint(SYMBOLS, (distance + 1, count))
        symbols[1:] += SYMBOLS  # what comes between is noise, from an alphabet of its own
        return network(symbols)[-1], symbols[0]

    for _ in range(STEPS):
        optimizer.zero_grad()
        functional.cross_entropy(*guessed(BATCH)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
    logits, wanted = guessed(2000)
    return 100 * (logits.argmax(1) == wanted).float().mean().item()


def plot_memory(path: Path) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    rows = [[cell.upper(), *(recall(cell, n) for n in DISTANCES)] for cell in CELLS]
    print_markdown(["Recall after", *map(str, DISTANCES)], rows)
    axes = Figure((5.5, 3.2), layout="constrained").subplots()
    for (name, *scores), style in zip(rows, ("o-", "s--", "^:"), strict=True):
        axes.plot(DISTANCES, scores, style, label=name)
    axes.axhline(100 / SYMBOLS, color="grey", linewidth=0.5, label="chance")
    axes.set(
        xscale="log",
        xlabel="Steps since the symbol",
        ylabel="Recalled, %",
        ylim=(0, 105),
    )
    axes.set_xticks(DISTANCES, map(str, DISTANCES))
    axes.minorticks_off()
    axes.legend()
    axes.figure.savefig(path, dpi=120)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("prepared", type=Path, help="the --out folder of a base run")
    flags.add_argument("--minutes", type=float, default=1.5, help="training time per setting")
    flags.add_argument("--plot", type=Path, help="also run the memory task, and draw it here")
    given = flags.parse_args()
    homonyms, rows = Homonyms.read(homonym_file(given.data)), []
    budget = Budget(minutes=given.minutes)
    for cell, depth in product(CELLS, (1, 2, 3)):
        out = trial(given.prepared, f"{cell} {depth}", budget, cell=cell, depth=depth)
        progress, embedder = (
            ModelFolder(out).manifest.training["progress"],
            Embedder.load(out, "cpu"),
        )
        merges = ("forward", "backward", "concat")
        stacks = [homonym_score(homonyms, embedder, layer=depth, merge=merge) for merge in merges]
        rate = 1000 / median(seconds(embedder.embed, homonyms.texts[:1000]) for _ in range(3))
        perplexity = "{:.0f} / {:.0f}".format(*progress["perplexity"])
        default = homonym_score(homonyms, embedder)
        rows.append(
            [
                cell.upper(),
                depth,
                f"{progress['tokens']:,}",
                perplexity,
                *stacks,
                default,
                f"{rate:,.0f}",
            ]
        )
    header = ["Cell", "Depth", "Tokens trained", "Perplexity", "Forward", "Backward", "Both"]
    print_markdown([*header, "Joint layer", "Sentences/s"], rows)
    if given.plot:
        plot_memory(given.plot)


if __name__ == "__main__":
    main()
