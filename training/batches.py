"""Sentences of the prepared corpus as the network's inputs."""

import numpy as np

from koelmo.model.network.inputs import Inputs
from koelmo.training.corpus import Corpus, Sentences
from koelmo.training.order import Indices


def read_batch(corpus: Corpus, sentences: Sentences, chosen: Indices) -> Inputs:
    codes = np.concatenate([sentences[index] for index in chosen]).astype(np.int64)
    distinct, rows = np.unique(codes >> 1, return_inverse=True)
    return Inputs.of_arrays(
        corpus.tokenizer.spell([corpus.spellings[number] for number in distinct]),
        corpus.piece_ids(distinct),
        rows,
        (codes & 1).astype(bool),
        sentences.starts[chosen + 1] - sentences.starts[chosen],
    )
