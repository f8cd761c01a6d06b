"""Ablations: a model without each part of its joint layer, and short runs without each loss."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import safetensors.numpy

from benchmarks.common import parser, print_markdown
from benchmarks.trials import trial
from koelmo.evaluation.frozen_vectors import vector_scores
from koelmo.evaluation.suite import Suite
from koelmo.model import Embedder
from koelmo.model.folder import JOINT_GRAPH, WEIGHTS, ModelCopy, ModelFolder
from koelmo.training.export.graphs import joint_graph
from koelmo.training.recipe import Budget

TRIALS = {
    "whole recipe": {},
    "no skip-gram start": {"shuffled_table": True},
    "no cloze loss": {"cloze_weight": 0.0},
    "no morpheme tags": {"tag_weight": 0.0},
}
ZEROED_WEIGHTS = {
    "no sense prototypes": ("senses.pull",),
    "no attention": ("attention_share",),
    "no LSTM states": ("read_left", "read_right", "gain_left.weight", "gain_right.weight"),
}
MEASURES = ("homonyms", "parts of speech", "NSMC")
VIEWS = ("default", "average")


def without_parts(folder: ModelFolder) -> Iterator[tuple[str, ModelFolder]]:
    """A trained model with one part of its joint layer switched off."""
    yield "whole joint layer", folder
    weights = safetensors.numpy.load(folder.read(WEIGHTS))
    for name, parts in ZEROED_WEIGHTS.items():
        prefixes = tuple(f"joint.{part}" for part in parts)
        zeros = {key: 0 * value for key, value in weights.items() if key.startswith(prefixes)}
        yield name, ModelCopy(folder, safetensors.numpy.save(weights | zeros))
    network, changed = folder.manifest.network, ModelCopy(folder)
    joint = network.joint.model_copy(update={"topic_weight": 0.0})
    config = network.model_copy(update={"joint": joint})
    changed._files[JOINT_GRAPH] = joint_graph(config, folder.read(WEIGHTS))
    yield "no topic vectors", changed


def trials(given: Namespace) -> Iterator[tuple[str, ModelFolder]]:
    for name, changes in TRIALS.items():
        yield name, ModelFolder(trial(given.prepared, name, Budget(epochs=given.epochs), **changes))


def print_scores(title: str, models: Iterator[tuple[str, ModelFolder]], data: Path) -> None:
    suite, rows = Suite.read(data / "eval", only=["homonyms", "pos", "nsmc"]), []
    for name, folder in models:
        embedder = Embedder(folder, "cpu", 1)
        scores = vector_scores(list(suite.sets.values()), folder, embedder, None, VIEWS)
        found = {ours.measure: ours.value for ours, _ in suite.headlines(scores)}
        rows.append([name, *(found[measure] for measure in MEASURES)])
    print_markdown([title, "Homonyms", "Parts of speech", "NSMC, 500 labels"], rows)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("prepared", type=Path, nargs="?", help="a base run's --out, for the trials")
    flags.add_argument("--epochs", type=float, default=0.01)
    given = flags.parse_args()
    if given.prepared:
        print_scores("Trial", trials(given), given.data)
    print_scores("The finished model with", without_parts(ModelFolder(given.model)), given.data)


if __name__ == "__main__":
    main()
