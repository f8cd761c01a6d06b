"""`koelmo train` from end to end: plan, prepare, train, export. Each step is skipped once done."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from koelmo.formats.atomic import write_atomically
from koelmo.model.folder import TOKENIZER, Manifest
from koelmo.model.tokenizer import Tokenizer
from koelmo.training.checkpoint import Checkpoint
from koelmo.training.corpus import Corpus, is_written, write_corpus
from koelmo.training.errors import TrainingError
from koelmo.training.export import export_checkpoint
from koelmo.training.hardware import Hardware
from koelmo.training.out_folder import CHECKPOINT, LOCK, PLAN, RUN, check_writable, holds_run
from koelmo.training.plan import Request, needed, new_plan, resumed_plan
from koelmo.training.recipe import Recipe
from koelmo.training.sources import Source, sample_lines
from koelmo.training.start import continued_start, fresh_start
from koelmo.training.trainer import Trainer
from koelmo.training.vocabulary import learn_tokenizer

logger = logging.getLogger(__name__)


def train(request: Request, hardware: Hardware) -> Manifest:
    run = request.out / RUN
    resuming = request.resume and holds_run(request.out)
    if not resuming:
        if holds_run(request.out) and not request.overwrite:
            raise TrainingError(
                f"{request.out} already holds a run or its model. "
                "Pass --resume to continue it, or --overwrite to start again."
            )
        check_writable(request.out, overwrite=request.overwrite)
    state = Checkpoint.load(run / CHECKPOINT) if resuming and (run / CHECKPOINT).exists() else None
    history, sources = resumed_plan(request, state) if resuming else new_plan(request)

    with _locked(request.out):
        if not resuming:
            if run.exists():
                shutil.rmtree(run)
            run.mkdir()
            if request.start:
                state = continued_start(request.start, history)
                state.save(run / CHECKPOINT)
        write_atomically(run / PLAN, history.model_dump_json(indent=2).encode())

        tokenizer = state.tokenizer if state else _tokenizer(run, sources, history.recipe)
        if not is_written(run / "corpus"):
            write_corpus(needed(sources), tokenizer, run / "corpus")
        corpus = Corpus(run / "corpus", tokenizer)
        logger.info("Corpus: %s tokens", f"{len(corpus.train.codes):,}")
        if state is None:
            state = fresh_start(corpus, history)
            state.save(run / CHECKPOINT)
        elif resuming:
            logger.info("Resuming at step %s", f"{history.progress.steps:,}")
        Trainer(state, corpus, hardware).run(run / CHECKPOINT, request.checkpoint_seconds)
        return export_checkpoint(state, request.out, name=None)


def _tokenizer(run: Path, sources: list[Source], recipe: Recipe) -> Tokenizer:
    if not (run / TOKENIZER).exists():
        logger.info("Learning the tokenizer")
        lines = sample_lines(needed(sources), recipe.vocabulary_lines, recipe.seed)
        learnt = learn_tokenizer(lines, recipe.vocabulary, morphemes=recipe.morphemes)
        write_atomically(run / TOKENIZER, learnt.to_bytes())
    return Tokenizer.from_bytes((run / TOKENIZER).read_bytes())


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out / LOCK, blocking=False):
            yield
    except filelock.Timeout:
        raise TrainingError(f"another koelmo train is writing to {out}") from None
