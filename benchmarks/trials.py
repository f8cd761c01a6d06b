"""Short training runs on one core, over the corpus and tables that a full run prepared."""

from pathlib import Path

import numpy as np
import torch

from benchmarks.common import SCRATCH
from koelmo.model.folder import CONFIG
from koelmo.training.data.corpus import Corpus
from koelmo.training.export.exporter import export_checkpoint
from koelmo.training.loop.checkpoint import Checkpoint, Progress
from koelmo.training.loop.first_checkpoint import fresh_start
from koelmo.training.loop.hardware import Hardware
from koelmo.training.loop.trainer import Trainer
from koelmo.training.out_folder import CHECKPOINT, CORPUS, RUN
from koelmo.training.recipe import Budget
from koelmo.training.tables.learnt import Tables


def trial(
    prepared: Path, name: str, budget: Budget, *, shuffled_table: bool = False, **changes: object
) -> Path:
    """Returns the trial's model folder. One that is there already is not trained again."""
    if not ((out := SCRATCH / name.replace(" ", "-")) / CONFIG).exists():
        full = Checkpoint.load(prepared / RUN / CHECKPOINT)
        recipe = full.history.recipe.model_copy(update=changes)
        history = full.history.model_copy(
            update={"recipe": recipe, "budget": budget, "progress": Progress()}
        )
        corpus = Corpus(prepared / RUN / CORPUS, full.tokenizer)
        words, joint = full.network.encoder.table.numpy(), full.network.joint
        if shuffled_table:
            np.random.default_rng(0).shuffle(words[2:])
        levels = joint.topic_table.levels(torch.arange(joint.config.terms))
        topics = levels * joint.config.topic_step * joint.topic_lengths
        tables = Tables(words, joint.topic_table.keys.numpy(), topics.numpy())
        state = fresh_start(corpus, history, tables)
        (out / RUN).mkdir(parents=True, exist_ok=True)
        with (hardware := Hardware.choose("cpu", "auto", threads=1)).in_use():
            Trainer(state, corpus, hardware).run(out / RUN, checkpoint_seconds=600)
        export_checkpoint(state, out, None)
    return out
