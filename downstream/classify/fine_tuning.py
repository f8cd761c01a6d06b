"""Fine-tunes a model's weights on labelled texts. The result runs in onnxruntime like any other."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from tqdm import tqdm

from koelmo.downstream.classify.targets import Targets
from koelmo.downstream.features.module import ElmoModule, tuned_model
from koelmo.model.folder import ModelCopy
from koelmo.model.runtime.device import DeviceChoice

_EPOCHS = 2
_BATCH_TEXTS = 32
_LEARNING_RATE = 1e-3
_PERTURBATION_SIZE = 0.05  # of the vectors' length
_WINDOW_CHARACTERS = 1000  # a longer text is read in windows, which bounds the memory


def fine_tuned(
    model: ModelCopy, texts: Sequence[str], targets: Targets, device: DeviceChoice
) -> ModelCopy:
    where = "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"
    with torch.random.fork_rng():
        torch.manual_seed(0)
        elmo = ElmoModule(model, fine_tune=True, dropout=0.2).to(where)
        head = nn.Linear(elmo.dim, len(targets.labels)).to(where)
        parameters = [*elmo.parameters(), *head.parameters()]
        batches = list(_batches(texts))
        kind = nn.BCEWithLogitsLoss if targets.multi_label else nn.CrossEntropyLoss
        criterion, weights = kind(reduction="none"), torch.ones(len(texts), device=where)
        if targets.weights is not None:
            weights = torch.tensor(targets.weights / targets.weights.mean()).to(weights)
        optimizer = torch.optim.AdamW(parameters, _LEARNING_RATE, weight_decay=0.0, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))

        def sums(texts: int, windows: list[tuple[int, str]]) -> Tensor:
            """For each of a batch's texts: its vectors in these windows summed, and their count."""
            owners, parts = zip(*windows, strict=True)
            vectors, mask = elmo(parts)
            summed = torch.cat([vectors.sum(1), mask.sum(1, keepdim=True)], 1)
            owned = torch.tensor(owners, device=where)
            return summed.new_zeros(texts, elmo.dim + 1).index_add(0, owned, summed)

        def loss(batch: list[int], windows: list[tuple[int, str]], others: Tensor | int) -> Tensor:
            total = sums(len(batch), windows) + others
            logits = head(total[:, :-1] / total[:, -1:].clamp(min=1))
            wanted = torch.tensor(targets.indicators[batch], dtype=logits.dtype, device=where)
            losses = criterion(logits, wanted).reshape(len(batch), -1).mean(1)
            weighted: Tensor = (losses * weights[batch]).mean()
            return weighted

        for batch in tqdm(batches, "Fine-tuning", leave=False, delay=2):
            optimizer.zero_grad()
            groups = _window_groups([texts[row] for row in batch])
            # A mean is linear, so each group gets its gradient while the others are held fixed.
            with torch.no_grad():
                fixed = [sums(len(batch), group) for group in groups] if groups[1:] else []
            total = sum(fixed)
            for number, group in enumerate(groups):
                head.zero_grad()  # every group gives the head its whole gradient
                others = total - fixed[number] if fixed else 0
                group_loss = partial(loss, batch, group, others)
                _backward_with_adversarial_pass(elmo.network.encoder, group_loss)
            nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            schedule.step()
    return tuned_model(elmo)


def _backward_with_adversarial_pass(encoder: nn.Module, loss: Callable[[], Tensor]) -> None:
    """Backpropagates twice: as is, and with the token vectors moved along the loss's gradient.

    This adversarial training (Miyato et al., 2017) keeps the network from memorising its texts.
    """
    watched: list[Tensor] = []

    def watch(_: nn.Module, __: object, tokens: Tensor) -> None:
        tokens.retain_grad()
        watched.append(tokens)

    def nudge(_: nn.Module, __: object, tokens: Tensor) -> Tensor:
        slope = watched.pop().grad
        assert slope is not None
        nudged: Tensor = tokens + _PERTURBATION_SIZE * tokens.detach().norm() * slope / (
            slope.norm() + 1e-12
        )
        return nudged

    for hook in (watch, nudge):
        with encoder.register_forward_hook(hook):
            loss().backward()


def _window_groups(texts: list[str]) -> list[list[tuple[int, str]]]:
    """Every window that is not blank, with its text's index, in groups that run together."""
    windows = [
        (index, window)
        for index, text in enumerate(texts)
        for start in range(0, len(text), _WINDOW_CHARACTERS)
        if (window := text[start : start + _WINDOW_CHARACTERS]).strip()
    ]
    return [windows[at : at + _BATCH_TEXTS] for at in range(0, len(windows), _BATCH_TEXTS)]


def _batches(texts: Sequence[str]) -> Iterator[list[int]]:
    rng = random.Random(0)
    for _ in range(_EPOCHS):
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]) * rng.uniform(0.9, 1.1))
        batches = [order[at : at + _BATCH_TEXTS] for at in range(0, len(order), _BATCH_TEXTS)]
        yield from rng.sample(batches, len(batches))
