"""The training loop. Every random choice follows from the seed and the step: a resume is exact."""

import math
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import torch

from koelmo.training.data.batches import Batch, read_batches
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.morphology import Tags
from koelmo.training.data.sampling import batches_from, shard
from koelmo.training.errors import TrainingError
from koelmo.training.loop.checkpoint import Checkpoint
from koelmo.training.loop.hardware import Hardware
from koelmo.training.loop.objective import Objective
from koelmo.training.loop.reports import Reports
from koelmo.training.out_folder import CHECKPOINT, CURVES

_CHECKPOINT_TIME_FRACTION = 0.01  # the default share of the time that goes to saving
_DECAY_FRACTION = 0.6  # the learning rate falls to zero over this last part of the run


class Trainer:
    def __init__(self, state: Checkpoint, corpus: Corpus, hardware: Hardware) -> None:
        self._state, self._corpus, self._hardware = state, corpus, hardware
        self._recipe, self._progress = state.history.recipe, state.history.progress
        self._tags = Tags(corpus.folder)
        objective = Objective(state, corpus.piece_counts(), self._tags.content_shares(corpus))
        self._objective = objective.to(hardware.device)
        self._data_parallel = hardware.processes.data_parallel(self._objective)
        self._parameters = state.parameters()
        self._scaler = hardware.scaler()
        self._optimizer = torch.optim.AdamW(
            self._parameters.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True
        )
        for name, moments in state.optimizer.items():
            on_device = {key: value.to(hardware.device) for key, value in moments.items()}
            self._optimizer.state[self._parameters[name]] = on_device

    def run(self, folder: Path, checkpoint_seconds: float | None) -> None:
        if not self._hardware.processes.is_rank_zero:
            for _ in self._steps():
                pass
            return
        progress = self._progress
        saved_at = progress.seconds
        interval = 1.0 if checkpoint_seconds is None else checkpoint_seconds
        reports = Reports(self._state.history, self._corpus, self._objective, folder / CURVES)
        with closing(reports):
            for metrics in self._steps():
                reports.step(metrics)
                if progress.seconds - saved_at >= interval:
                    saved_at, began = progress.seconds, time.perf_counter()
                    self._save(folder / CHECKPOINT)
                    if checkpoint_seconds is None:
                        saving = time.perf_counter() - began
                        interval = max(saving / _CHECKPOINT_TIME_FRACTION, 1.0)
            reports.held_out()
            self._save(folder / CHECKPOINT)

    def _steps(self) -> Iterator[dict[str, float]]:
        recipe, progress, processes = self._recipe, self._progress, self._hardware.processes
        schedule = batches_from(self._corpus, recipe.batch_tokens, recipe.seed, progress.position)
        own_schedule = shard(schedule, processes.rank, processes.size)
        batches = read_batches(
            self._corpus, self._tags, own_schedule, self._hardware.loader_workers
        )
        while self._state.history.spent() < 1:
            began = time.perf_counter()
            metrics = self._train_step(batch := next(batches))
            # All processes share one clock, so that their learning rates and last steps agree.
            tokens, seconds, loss = processes.all_reduce_sum(
                float(batch.inputs.mask.sum()), time.perf_counter() - began, metrics["loss/total"]
            )
            overflowed = not math.isfinite(metrics["gradient/norm"])
            if not math.isfinite(loss) or (overflowed and not self._scaler.is_enabled()):
                raise TrainingError(
                    f"the loss or its gradient is NaN at step {progress.steps + 1:,}. The last "
                    "checkpoint is from before that. Start again with a lower --learning-rate."
                )
            progress.position, progress.epochs = batch.position, batch.epochs
            progress.steps += 1
            progress.tokens += int(tokens)
            progress.seconds += seconds / processes.size
            yield metrics

    def _train_step(self, batch: Batch) -> dict[str, float]:
        recipe, steps, hardware = self._recipe, self._progress.steps, self._hardware
        torch.manual_seed(
            recipe.seed << 32 | steps * hardware.processes.size + hardware.processes.rank
        )
        self._objective.train()
        with hardware.autocast():
            losses = self._data_parallel(
                batch.inputs.to(hardware.device), batch.tags.to(hardware.device)
            )
        self._optimizer.zero_grad()
        self._scaler.scale(losses["total"]).backward()
        self._scaler.unscale_(self._optimizer)
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), recipe.clip_norm)

        warmup = min((steps + 1) / recipe.warmup_steps, 1.0)
        decay = min(max(1 - self._state.history.spent(), 0.01) / _DECAY_FRACTION, 1.0)
        self._optimizer.param_groups[0]["lr"] = rate = recipe.learning_rate * warmup * decay
        self._scaler.step(self._optimizer)
        self._scaler.update()
        metrics = {f"loss/{name}": float(loss.detach()) for name, loss in losses.items()}
        return metrics | {"gradient/norm": float(norm), "gradient/learning_rate": rate}

    def _save(self, path: Path) -> None:
        moments = self._optimizer.state
        self._state.optimizer = {n: moments[p] for n, p in self._parameters.items() if p in moments}
        self._state.save(path)
