"""What a run reports: a progress bar, held-out perplexity and TensorBoard curves."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path

import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from koelmo.model.network.inputs import Inputs
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.sampling import by_length
from koelmo.training.loop.checkpoint import History
from koelmo.training.loop.objective import Objective

logger = logging.getLogger(__name__)

_HELD_OUT_SECONDS = 300
_CURVE_STEPS = 20
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Reports:
    def __init__(
        self, history: History, corpus: Corpus, objective: Objective, curves: Path
    ) -> None:
        self._history, self._corpus, self._objective = history, corpus, objective
        self._bar = tqdm(desc="Training", total=1.0, initial=history.spent(), bar_format=_BAR)
        # Hides the points that a killed run logged after its last checkpoint.
        self._curves = SummaryWriter(curves, purge_step=history.progress.steps + 1, flush_secs=10)
        self._scored_at = history.progress.seconds

    def step(self, metrics: Mapping[str, float]) -> None:
        progress = self._history.progress
        rate = progress.tokens / progress.seconds
        loss = metrics["loss/total"]
        self._bar.set_postfix_str(f"{rate:,.0f} tokens/s, loss {loss:.2f}", refresh=False)
        self._bar.update(self._history.spent() - self._bar.n)
        if progress.steps % _CURVE_STEPS == 1:
            for name, value in {**metrics, "speed/tokens_per_second": rate}.items():
                self._curves.add_scalar(name, value, progress.steps)
        if progress.seconds - self._scored_at >= _HELD_OUT_SECONDS:
            self.held_out()

    def held_out(self) -> None:
        progress, corpus, held_out = self._history.progress, self._corpus, self._corpus.held_out
        self._scored_at = progress.seconds
        line = f"Step {progress.steps:,}, epoch {progress.epochs:.2f}, {progress.tokens:,} tokens"
        if not len(held_out):
            logger.info("%s. The corpus is too small for a held-out perplexity.", line)
            return
        self._objective.eval()
        surprisal, tokens, batch_tokens = torch.zeros(2), 0, self._history.recipe.batch_tokens
        for batch in by_length(corpus.held_out_sample(), held_out.starts, batch_tokens):
            inputs = Inputs.of_tokens([corpus.tokens(held_out[n]) for n in batch], corpus.tokenizer)
            surprisal += self._objective.surprisal(inputs.to(self._objective.device)).cpu()
            tokens += int(inputs.mask.sum())
        forward, backward = (surprisal / tokens).exp().tolist()
        progress.perplexity = (forward, backward) if math.isfinite(forward + backward) else None
        self._curves.add_scalar("perplexity/forward", forward, progress.steps)
        self._curves.add_scalar("perplexity/backward", backward, progress.steps)
        logger.info("%s: held-out perplexity forward %.1f, backward %.1f", line, forward, backward)

    def close(self) -> None:
        self._bar.close()
        self._curves.close()
