"""Sentences of the prepared corpus as the network's inputs, optionally read ahead."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, Dataset

from koelmo.model.network.inputs import Inputs
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.morphology import Tags
from koelmo.training.data.sampling import Position, ScheduledBatch


@dataclass(frozen=True)
class Batch:
    inputs: Inputs
    tags: torch.Tensor  # (time, batch, TAGS_PER_TOKEN)
    position: Position  # where the step after this one starts
    epochs: float


def read_batches(
    corpus: Corpus, tags: Tags, schedule: Iterable[ScheduledBatch], workers: int
) -> Iterator[Batch]:
    """With `workers` processes, batches are prepared in order while the device computes."""
    return iter(DataLoader(_Reader(corpus, tags), None, sampler=schedule, num_workers=workers))


class _Reader(Dataset[Batch]):
    def __init__(self, corpus: Corpus, tags: Tags) -> None:
        self._corpus, self._tags = corpus, tags

    def __getitem__(self, scheduled: ScheduledBatch) -> Batch:
        corpus, (chosen, position, epochs) = self._corpus, scheduled
        tags = [torch.tensor(self._tags.of(n, len(corpus.train[n]))) for n in chosen.tolist()]
        texts = [corpus.tokens(corpus.train[n]) for n in chosen]
        inputs = Inputs.of_tokens(texts, corpus.tokenizer)
        return Batch(inputs, pad_sequence(tags).long(), position, epochs)
