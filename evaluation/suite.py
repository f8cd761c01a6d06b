"""Scores a model on several sets at once: the standard ones of a folder, or a user's own."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Self

import numpy as np

from koelmo.downstream.classify.classifier import TextClassifier
from koelmo.downstream.tagging.tagger import Tagger
from koelmo.evaluation.dictionary_senses import sense_scores, sense_tagger_for
from koelmo.evaluation.entities import Entities, StaticTagger
from koelmo.evaluation.frozen_vectors import Baselines, Test, vector_scores
from koelmo.evaluation.homonyms import Homonyms
from koelmo.evaluation.probes import Classification
from koelmo.evaluation.reading import Reading
from koelmo.evaluation.scores import Score
from koelmo.evaluation.standard_sets import CLASSIFIER, SETS, TAGGER, Contents, paths_of
from koelmo.model.errors import TaskError
from koelmo.model.folder import ModelFolder
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import embedder_for

logger = logging.getLogger(__name__)

_USUAL_VIEWS = ("default", "average")


@dataclass(frozen=True)
class Suite:
    """The sets are read first, so that a bad file shows before any slow work."""

    sets: dict[str, Contents] = field(default_factory=dict)
    headline_views: dict[str, str] = field(default_factory=dict)  # by measure

    @classmethod
    def read(cls, folder: Path, only: Sequence[str] = (), skip: Sequence[str] = ()) -> Self:
        if unknown := [name for name in (*only, *skip) if name not in SETS]:
            raise TaskError(f"no set is named {unknown[0]!r}. The sets are {', '.join(SETS)}.")
        if not folder.is_dir():
            raise TaskError(f"{folder} is not a folder of evaluation sets")
        suite = cls()
        for name in (name for name in SETS if name in (only or SETS) and name not in skip):
            paths = paths_of(name, folder)
            if missing := [path for path in paths if not path.is_file()]:
                logger.warning("Skipping %s: %s is missing", name, missing[0])
            elif name == "ner" and not find_spec("torch"):
                logger.warning("Skipping ner: fitting a tagger needs the train extra")
            else:
                suite.sets[name] = SETS[name].read(*paths)
                suite.headline_views.update(SETS[name].headlines)
        if not suite.sets:
            raise TaskError(f"{folder} holds none of the chosen sets. See docs/quality.md.")
        return suite

    def add_homonyms(self, path: Path) -> None:
        """They take the place of the standard ones."""
        self.sets["homonyms"] = Homonyms.read(path)
        self.headline_views.update(SETS["homonyms"].headlines)

    def add_classes(self, train: Path, test: Path) -> None:
        classes = Classification(train, test, with_noise=False)
        self.sets[classes.name], self.headline_views[classes.name] = classes, CLASSIFIER

    def scores(
        self,
        model: ModelFolder,
        baselines: Baselines | None,
        device: DeviceChoice = "auto",
        threads: int | None = None,
        every_layer: bool = False,
        sense_table: Path | None = None,
    ) -> list[Score]:
        embedder = embedder_for(model, device, threads)
        tests = [test for test in self.sets.values() if isinstance(test, Test)]
        views = None if every_layer else _USUAL_VIEWS
        scores = vector_scores(tests, model, embedder, baselines, views)
        for name, contents in self.sets.items():
            if isinstance(contents, Classification):
                logger.info("Fitting a classifier on %s", contents.name)
                classifier = TextClassifier(model).run_on(device, threads)
                found = classifier.fit(contents.texts, contents.labels).predict(contents.test_texts)
                right = np.array(found) == contents.test_labels
                scores.append(Score.of(contents.name, "koelmo", CLASSIFIER, right))
            elif isinstance(contents, Entities):
                logger.info("Fitting a tagger on %s. --skip %s leaves it out.", contents.name, name)
                tagger = Tagger(model).run_on(device, threads)
                scores.append(contents.score("koelmo", TAGGER, tagger))
                if baselines:
                    tagger = StaticTagger(model).run_on(device, threads)
                    scores.append(contents.score("tagger on layer 0", "", tagger))
            elif isinstance(contents, list | Reading):
                try:
                    senses = sense_tagger_for(model, sense_table, device, threads)
                except TaskError as error:
                    logger.warning("Skipping %s: %s", name, error)
                else:
                    scores += (
                        contents.scores(senses)
                        if isinstance(contents, Reading)
                        else sense_scores(contents, senses)
                    )
        return scores

    def headlines(self, scores: Sequence[Score]) -> Iterator[tuple[Score, Score | None]]:
        """The model's main score for each measure, and the best that any other system has."""
        for measure, view in self.headline_views.items():
            measured = [score for score in scores if score.measure == measure]
            others = [score for score in measured if score.system != "koelmo"]
            for score in measured:
                if (score.system, score.view) == ("koelmo", view):
                    yield score, max(others, key=lambda other: other.value, default=None)
