"""`koelmo train` from end to end: plan, prepare, train, export. Each step is skipped once done."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from koelmo.formats.atomic import write_atomically
from koelmo.model.folder import TOKENIZER, Manifest, ModelFolder
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.adapting.growth import grown
from koelmo.training.adapting.held_out import held_out_bits
from koelmo.training.adapting.new_words import with_new_words
from koelmo.training.checksums import write_json
from koelmo.training.data.corpus import Corpus, check_corpus, is_written, write_corpus
from koelmo.training.data.morphology import Tags, write_tags
from koelmo.training.data.sources import Source, sample_lines
from koelmo.training.data.vocabulary import learn_tokenizer
from koelmo.training.errors import DamagedFileError, TrainingError
from koelmo.training.export.exporter import export_checkpoint
from koelmo.training.loop.checkpoint import Checkpoint
from koelmo.training.loop.first_checkpoint import continued_start, fresh_start
from koelmo.training.loop.hardware import Hardware
from koelmo.training.loop.trainer import Trainer
from koelmo.training.out_folder import (
    CHECKPOINT,
    CORPUS,
    PLAN,
    RUN,
    holds_run,
    locked,
)
from koelmo.training.plan import Request, new_plan, require_sources, resumed_plan
from koelmo.training.recipe import Recipe
from koelmo.training.senses.prototypes import with_prototypes

logger = logging.getLogger(__name__)

_LINES_FOR_NEW_WORDS = 50_000
_NEW_WORDS_SHOWN = 10
_START_AGAIN = "Restore it from a backup, or start again with --overwrite in place of --resume."


def train(request: Request, hardware: Hardware) -> Manifest | None:
    """With several processes, only rank 0 writes, and only it gets the model's manifest."""
    run, processes = request.out / RUN, hardware.processes
    with hardware.in_use(), ExitStack() as held:
        processes.on_rank_zero(lambda: _prepare(request, held))
        state = Checkpoint.load(run / CHECKPOINT)
        corpus = Corpus(run / CORPUS, state.tokenizer)
        try:
            Trainer(state, corpus, hardware).run(run, request.checkpoint_seconds)
            if not processes.is_rank_zero:
                return None
            if request.senses:
                state = with_prototypes(state, request.senses)
                state.save(run / CHECKPOINT)
            return export_checkpoint(state, request.out, name=None)
        except OSError as error:
            raise TrainingError(
                f"{error.filename or run} cannot be written: {error.strerror}. "
                "The last checkpoint is intact, and --resume continues from it."
            ) from error


def _prepare(request: Request, held: ExitStack) -> None:
    """Writes the corpus and the first checkpoint. The folder stays locked until `held` closes."""
    run = request.out / RUN
    resuming = request.resume and holds_run(request.out)
    with _advising(_START_AGAIN):
        is_read = (resuming or not request.overwrite) and (run / CHECKPOINT).exists()
        state = Checkpoint.load(run / CHECKPOINT) if is_read else None
        # A run that stopped while reading its corpus, on a bad file for example, can start again.
        under_way = is_written(run / CORPUS) or bool(state and state.history.progress.steps)
        if resuming:
            history, sources = resumed_plan(request, state, under_way)
        else:
            history, sources = new_plan(request, under_way)
            state = continued_start(request.start, history) if request.start else None
    if request.senses and state and not hasattr(state.network.joint, "senses"):
        raise TrainingError("--senses: the first release's models have no sense prototypes")

    held.enter_context(locked(request.out))
    if not resuming:
        if run.exists():
            shutil.rmtree(run)
        run.mkdir()
        if state:
            state.save(run / CHECKPOINT)
    write_json(run / PLAN, history.model_dump(mode="json"))

    recipe = history.recipe
    again = "and resume with the same corpus files: it is then prepared again."
    with _advising(f"Delete {run / CORPUS}, {again}"):
        tokenizer = _tokenizer(run, state, sources, recipe)
        if is_written(run / CORPUS):
            check_corpus(run / CORPUS, tokenizer)
        else:
            write_corpus(require_sources(sources), tokenizer, run / CORPUS)
        write_tags(corpus := Corpus(run / CORPUS, tokenizer), recipe.tagged_tokens)
        Tags(corpus.folder)  # reading the file checks it
    logger.info("Corpus: %s tokens", f"{len(corpus.train.codes):,}")
    if state:
        state = _adapted(state, corpus, request.start)
    if len(corpus.train.codes) < recipe.batch_tokens:
        logger.warning(
            "The corpus has fewer tokens than one batch (%s), so the model will learn little. "
            "To adapt a trained model to a small corpus, use --from.",
            f"{recipe.batch_tokens:,}",
        )
    if history.progress.steps:
        logger.info("Resuming at step %s", f"{history.progress.steps:,}")
    (state or fresh_start(corpus, history)).save(run / CHECKPOINT)


def _adapted(state: Checkpoint, corpus: Corpus, parent: ModelFolder | None) -> Checkpoint:
    """Once per continued run: adds the corpus's new words, and scores the model that it had."""
    if not (adaptation := state.history.adaptation) or adaptation.new_words is not None:
        return state
    if parent:
        adaptation.bits_per_character_before = held_out_bits(parent, corpus)
    words = corpus.tokenizer.pieces[len(state.tokenizer.pieces) :]
    adaptation.new_words = len(words)
    if not words:
        return state
    logger.info("New words: %s, led by %s", f"{len(words):,}", ", ".join(words[:_NEW_WORDS_SHOWN]))
    return grown(state, corpus)


def _tokenizer(
    run: Path, state: Checkpoint | None, sources: list[Source], recipe: Recipe
) -> Tokenizer:
    """The checkpoint's, unless the run has yet to learn one or to add words to its parent's."""
    adaptation = state.history.adaptation if state else None
    limit = adaptation.max_new_words if adaptation and adaptation.new_words is None else 0
    if state and not limit:
        return state.tokenizer
    if not (is_written(run / CORPUS) and (run / TOKENIZER).exists()):
        logger.info("Looking for new words" if state else "Learning the tokenizer")
        count = _LINES_FOR_NEW_WORDS if state else recipe.vocabulary_lines
        lines = sample_lines(require_sources(sources), count, recipe.seed)
        learnt = (
            with_new_words(state.tokenizer, lines, limit)
            if state
            else learn_tokenizer(lines, recipe.vocabulary, morphemes=recipe.morphemes)
        )
        write_atomically(run / TOKENIZER, learnt.to_bytes())
    content = (run / TOKENIZER).read_bytes()
    try:
        return Tokenizer.from_bytes(content)
    except Exception as error:  # tokenizers raises no narrower type
        raise DamagedFileError(run / TOKENIZER, str(error)) from error


@contextmanager
def _advising(remedy: str) -> Iterator[None]:
    try:
        yield
    except DamagedFileError as error:
        raise TrainingError(f"{error} {remedy}") from error
