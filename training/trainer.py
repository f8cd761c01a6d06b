"""The training loop. Every random choice follows from the seed and the step, so a resume is exact."""

import logging
import math
import time
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from koelmo.training.batches import read_batch
from koelmo.training.checkpoint import Checkpoint
from koelmo.training.corpus import Corpus
from koelmo.training.errors import TrainingError
from koelmo.training.hardware import Hardware
from koelmo.training.objective import Objective
from koelmo.training.order import Indices, batches_from, by_length

logger = logging.getLogger(__name__)

_HELD_OUT_SENTENCES = 500
_REPORT_SECONDS = 300
_SAVING_SHARE = 0.01  # of the time
_DECAY_SHARE = 0.6  # of the run, at its end, over which the learning rate falls to zero
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Trainer:
    def __init__(self, state: Checkpoint, corpus: Corpus, hardware: Hardware) -> None:
        self._state, self._corpus, self._hardware = state, corpus, hardware
        self._recipe, self._progress = state.history.recipe, state.history.progress
        pieces = state.tokenizer.pieces
        self._objective = Objective(state.network, state.heads, pieces, corpus.piece_counts())
        self._objective.to(hardware.device)
        self._parameters = state.parameters()
        self._optimizer = torch.optim.AdamW(
            self._parameters.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True
        )
        for name, moments in state.optimizer.items():
            on_device = {key: value.to(hardware.device) for key, value in moments.items()}
            self._optimizer.state[self._parameters[name]] = on_device

    def run(self, path: Path, checkpoint_seconds: float | None) -> None:
        recipe, progress = self._recipe, self._progress
        batches = batches_from(self._corpus, recipe.batch_tokens, recipe.seed, progress.position)
        saved_at = reported_at = progress.seconds
        interval = 1.0 if checkpoint_seconds is None else checkpoint_seconds
        with tqdm(desc="Training", total=1.0, initial=self._spent(), bar_format=_BAR) as bar:
            while self._spent() < 1:
                began = time.perf_counter()
                sentences, progress.position, progress.epochs = next(batches)
                loss = self._step(sentences)
                progress.seconds += time.perf_counter() - began

                rate = progress.tokens / progress.seconds
                bar.set_postfix_str(f"{rate:,.0f} tokens/s, loss {loss:.2f}", refresh=False)
                bar.update(self._spent() - bar.n)
                if progress.seconds - reported_at >= _REPORT_SECONDS:
                    reported_at = progress.seconds
                    self._report()
                if progress.seconds - saved_at >= interval:
                    saved_at, began = progress.seconds, time.perf_counter()
                    self._save(path)
                    if checkpoint_seconds is None:
                        interval = max((time.perf_counter() - began) / _SAVING_SHARE, 1.0)
        self._report()
        self._save(path)

    def _spent(self) -> float:
        budget = self._state.history.budget
        return min(budget.spent(self._progress.epochs, self._progress.seconds), 1.0)

    def _step(self, sentences: Indices) -> float:
        recipe, progress = self._recipe, self._progress
        torch.manual_seed(recipe.seed << 32 | progress.steps)
        inputs = read_batch(self._corpus, self._corpus.train, sentences)
        tokens = int(inputs.mask.sum())
        self._objective.train()
        with self._hardware.autocast():
            loss = self._objective(inputs.to(self._hardware.device))
        self._optimizer.zero_grad()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), recipe.clip_norm)
        if not math.isfinite(loss.item() + norm.item()):
            raise TrainingError(
                f"the loss or its gradient is NaN or infinite at step {progress.steps + 1}. "
                "The last checkpoint is untouched. Try a lower --learning-rate."
            )

        warmup = min((progress.steps + 1) / recipe.warmup_steps, 1.0)
        decay = min(max(1 - self._spent(), 0.01) / _DECAY_SHARE, 1.0)
        self._optimizer.param_groups[0]["lr"] = recipe.learning_rate * warmup * decay
        self._optimizer.step()
        progress.steps += 1
        progress.tokens += tokens
        return float(loss.item())

    def _report(self) -> None:
        progress, held_out = self._progress, self._corpus.held_out
        line = f"Step {progress.steps:,}, epoch {progress.epochs:.2f}, {progress.tokens:,} tokens"
        if not len(held_out):
            logger.info("%s. The corpus is too small to hold any out for a perplexity.", line)
            return
        self._objective.eval()
        sample = np.unique(np.linspace(0, len(held_out) - 1, _HELD_OUT_SENTENCES).astype(np.int64))
        surprisal, tokens = torch.zeros(2), 0
        for sentences in by_length(sample, held_out.starts, self._recipe.batch_tokens):
            inputs = read_batch(self._corpus, held_out, sentences)
            surprisal += self._objective.surprisal(inputs.to(self._hardware.device)).cpu()
            tokens += int(inputs.mask.sum())
        forward, backward = (surprisal / tokens).exp().tolist()
        progress.perplexity = (forward, backward) if math.isfinite(forward + backward) else None
        logger.info("%s: held-out perplexity forward %.1f, backward %.1f", line, forward, backward)

    def _save(self, path: Path) -> None:
        moments = self._optimizer.state
        self._state.optimizer = {n: moments[p] for n, p in self._parameters.items() if p in moments}
        self._state.save(path)
