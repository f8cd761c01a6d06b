"""Fine-tunes a model's weights on labelled texts. The result runs in onnxruntime like any other."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from koelmo.downstream.classify.targets import Targets
from koelmo.downstream.features.module import ElmoModule, tuned_model
from koelmo.model.folder import ModelCopy
from koelmo.model.runtime.device import DeviceChoice

_EPOCHS = 2
_BATCH_TEXTS = 32
_LEARNING_RATE = 1e-3
_PERTURBATION_SIZE = 0.05  # of the vectors' length
_LONGEST_TEXT = 1000  # characters; only fine-tuning truncates a text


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
        optimizer = torch.optim.AdamW(parameters, _LEARNING_RATE, weight_decay=0.0, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))

        def loss(batch: list[int]) -> Tensor:
            vectors, mask = elmo([texts[row][:_LONGEST_TEXT] for row in batch])
            logits = head(vectors.sum(1) / mask.sum(1, keepdim=True).clamp(min=1))
            wanted = torch.tensor(targets.indicators[batch], dtype=logits.dtype, device=where)
            if targets.multi_label:
                return functional.binary_cross_entropy_with_logits(logits, wanted)
            return functional.cross_entropy(logits, wanted)

        for batch in tqdm(batches, "Fine-tuning", leave=False, delay=2):
            optimizer.zero_grad()
            _backward_with_adversarial_pass(elmo.network.encoder, partial(loss, batch))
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


def _batches(texts: Sequence[str]) -> Iterator[list[int]]:
    rng = random.Random(0)
    for _ in range(_EPOCHS):
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]) * rng.uniform(0.9, 1.1))
        batches = [order[at : at + _BATCH_TEXTS] for at in range(0, len(order), _BATCH_TEXTS)]
        yield from rng.sample(batches, len(batches))
