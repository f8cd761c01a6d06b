"""The measures of `koelmo evaluate`, in float32 and in int8."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import parser, print_markdown
from koelmo.evaluation.suite import Suite
from koelmo.model import Embedder, sharing
from koelmo.model.config import Precision
from koelmo.model.folder import ModelFolder


def headlines(
    data: Path, model: str | None, skip: list[str], precision: Precision
) -> dict[str, float]:
    """The tasks and probes have no common flag, but all get their embedder from one place."""
    suite = Suite.read(data / "eval", skip=skip)
    with patch.object(sharing, "Embedder", lambda m, _, n, __: Embedder(m, "cpu", n, precision)):
        scores = suite.scores(ModelFolder(model), None)
    return {score.measure: score.value for score, _ in suite.headlines(scores)}


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--skip", nargs="+", default=[], help="sets, such as the slow ner")
    given = flags.parse_args()
    # A process for each, since a process keeps the embedders that it has started.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        exact, rounded = (
            pool.submit(headlines, given.data, given.model, given.skip, precision).result()
            for precision in ("float32", "int8")
        )
    rows = [[name, value, rounded[name], rounded[name] - value] for name, value in exact.items()]
    print_markdown(["Measure", "float32", "int8", "Change"], rows)


if __name__ == "__main__":
    main()
