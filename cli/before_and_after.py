"""The table that ends `koelmo train`: the model that it started from, beside the one it wrote."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from koelmo.cli.printing import print_table, title
from koelmo.cli.score_flags import Pair, set_names
from koelmo.downstream import TaskError
from koelmo.model.folder import ModelCopy, ModelFolder
from koelmo.training.adapting.held_out import bits_before_and_after

if TYPE_CHECKING:
    from koelmo.evaluation.suite import Suite

logger = logging.getLogger(__name__)


def chosen_sets(
    folder: Path | None,
    only: list[str] | None,
    skip: list[str] | None,
    homonyms: Path | None,
    classify: Pair,
) -> "Suite | None":
    """They are read now, so that a bad file shows before the training."""
    if not folder and (only or skip):
        raise TaskError("--only and --skip choose among the sets of --evaluate FOLDER")
    if not (folder or homonyms or classify):
        return None
    from koelmo.evaluation.suite import Suite

    # A sense table is built for one model, so none fits a model that has just been trained.
    suite = (
        Suite.read(folder, set_names(only), [*set_names(skip), "senses", "reading"])
        if folder
        else Suite()
    )
    if homonyms:
        suite.add_homonyms(homonyms)
    if classify:
        suite.add_classes(*classify)
    return suite


class BeforeAndAfter:
    def __init__(self, parent: ModelFolder | None, suite: "Suite | None") -> None:
        """The parent is copied, since the run may write over its folder."""
        self._parent, self._suite = ModelCopy(parent) if parent and suite else None, suite

    def show(self, out: Path, threads: int | None) -> None:
        rows = []
        if (bits := bits_before_and_after(out))[1] is not None:
            rows.append(["Bits per character, held out", *(_cell(value, 3) for value in bits)])
        before, after = (self._scores(model, threads) for model in (self._parent, ModelFolder(out)))
        rows += ([title(m), _cell(before.get(m), 1), _cell(after[m], 1)] for m in after)
        if rows:
            print_table([["Measure", "Before", "After"], *rows])

    def _scores(self, model: ModelFolder | None, threads: int | None) -> dict[str, float]:
        if not (model and self._suite):
            return {}
        logger.info("Evaluating %s", model.manifest.id)
        scores = self._suite.scores(model, baselines=None, device="cpu", threads=threads)
        return {ours.measure: ours.value for ours, _ in self._suite.headlines(scores)}


def _cell(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
