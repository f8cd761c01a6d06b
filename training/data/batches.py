"""Sentences of the prepared corpus as the network's inputs, optionally read ahead."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from koelmo.model.network.heads import TAGS_PER_TOKEN
from koelmo.model.network.inputs import Inputs
from koelmo.training.data.corpus import Corpus, Sentences
from koelmo.training.data.morphology import Tags
from koelmo.training.data.sampling import Indices, Position, ScheduledBatch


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


def read_inputs(corpus: Corpus, sentences: Sentences, chosen: Indices) -> Inputs:
    codes = np.concatenate([sentences[index] for index in chosen]).astype(np.int64)
    distinct, rows = np.unique(codes >> 1, return_inverse=True)
    return Inputs.of_arrays(
        corpus.tokenizer.spell([corpus.spellings[number] for number in distinct]),
        corpus.piece_ids(distinct),
        rows,
        (codes & 1).astype(bool),
        sentences.starts[chosen + 1] - sentences.starts[chosen],
    )


class _Reader(Dataset[Batch]):
    def __init__(self, corpus: Corpus, tags: Tags) -> None:
        self._corpus, self._tags = corpus, tags

    def __getitem__(self, scheduled: ScheduledBatch) -> Batch:
        chosen, position, epochs = scheduled
        inputs = read_inputs(self._corpus, self._corpus.train, chosen)
        tags = np.zeros((*inputs.mask.shape, TAGS_PER_TOKEN), np.int64)
        for column, sentence in enumerate(chosen.tolist()):
            length = len(self._corpus.train[sentence])
            tags[:length, column] = self._tags.of(sentence, length)
        return Batch(inputs, torch.from_numpy(tags), position, epochs)
