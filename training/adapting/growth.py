"""Gives a model's weights a row for each new piece. The old pieces' rows stay as they are."""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from koelmo.model.network.sense_prototypes import SensePrototypes
from koelmo.model.network.topic_table import TopicTable
from koelmo.training.adapting.induced_vectors import induced_vectors
from koelmo.training.data.corpus import Corpus
from koelmo.training.loop.checkpoint import Checkpoint

_Module = TypeVar("_Module", bound=nn.Module)

_NEIGHBOURS = 10


@torch.no_grad()
def grown(state: Checkpoint, corpus: Corpus) -> Checkpoint:
    """The corpus's tokenizer has the state's pieces first. `state` is of no use afterwards."""
    network, heads = state.network, state.heads
    known, pieces = network.config.pieces, len(corpus.tokenizer.pieces)
    table, sif_weight = network.encoder.words(torch.arange(known)), network.joint.sif_weight
    vectors = torch.from_numpy(
        induced_vectors(corpus, state.tokenizer, table.numpy(), sif_weight.numpy())
    )
    rows = 127 * vectors / vectors.abs().amax(1, keepdim=True).clamp(min=1e-12)
    network.encoder.table = torch.cat([network.encoder.table, rows.round().to(torch.int8)])
    # A new word was too rare for the old vocabulary, so it weighs as much as the rarest piece.
    network.joint.sif_weight = torch.cat([sif_weight, sif_weight.max().expand(len(vectors))])
    biases = _biases(corpus, heads.bias, table, vectors)
    heads.bias = nn.Parameter(torch.cat([heads.bias, biases]))
    for module in network.modules():
        if isinstance(module, TopicTable):  # a key is previous * pieces + piece
            module.keys = module.keys // known * pieces + module.keys % known
        if isinstance(module, SensePrototypes):  # a new word has none
            old, bigrams = module.starts[:known], module.starts[known:]
            module.starts = torch.cat([old, bigrams[0].expand(len(vectors)), bigrams])
            module.bigrams = module.bigrams // known * pieces + module.bigrams % known

    config = network.config.model_copy(update={"pieces": pieces})
    return Checkpoint(
        corpus.tokenizer,
        _filled(type(network)(config), network),
        _filled(type(heads)(config), heads),
        state.history,
    )


def _biases(corpus: Corpus, bias: Tensor, table: Tensor, vectors: Tensor) -> Tensor:
    """A bias is about a log frequency in general text, which the field's text does not show.

    So a new word's log frequency in the field is shifted as its nearest known words' are.
    """
    counts = corpus.piece_counts()
    log_frequency = torch.from_numpy(np.log((counts + 0.5) / counts.sum())).float()
    used = torch.from_numpy(np.flatnonzero(counts[: len(table)]))
    nearest = used[(vectors @ table[used].T).topk(min(_NEIGHBOURS, len(used))).indices]
    return log_frequency[len(table) :] + (bias[nearest] - log_frequency[nearest]).mean(1)


def _filled(new: _Module, source: nn.Module) -> _Module:
    """Loading checks each shape, so a tensor that is indexed by piece cannot be overlooked."""
    new.load_state_dict(source.state_dict())
    return new
