"""A run's first checkpoint: new weights for a corpus, or the weights of an existing model."""

import numpy as np
import safetensors.torch
import torch

from koelmo.model.folder import HEADS, TOKENIZER, ModelFolder
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.cca_table import CcaTable
from koelmo.model.network.heads import Heads
from koelmo.model.network.weights import load_network
from koelmo.model.text.tokenizer import RESERVED_PIECES, Tokenizer
from koelmo.training.data.corpus import Corpus
from koelmo.training.loop.checkpoint import Checkpoint, History
from koelmo.training.tables.skip_gram import skip_gram
from koelmo.training.tables.word_vectors import word_table

_SIF_SMOOTHING = 3e-4


def fresh_start(corpus: Corpus, history: History, tables_of: BiLM | None = None) -> Checkpoint:
    """With `tables_of`, the word and CCA tables are copied from that network, not learnt."""
    recipe = history.recipe
    terms = tables_of.config.terms if tables_of else recipe.cca_terms
    config = recipe.network(len(corpus.tokenizer.pieces), terms)
    counts = corpus.piece_counts() + 0.5
    frequency = counts / counts.sum()
    sif_weight = _SIF_SMOOTHING / (_SIF_SMOOTHING + frequency)
    if tables_of:
        table, cca_table = tables_of.encoder.table.numpy(), tables_of.joint.cca_table
    else:
        # Imported here, so that a prepared run can train on a machine without scipy.
        from koelmo.training.tables.cca_vectors import cca_vectors

        vectors = skip_gram(corpus, config.word_dim, recipe.skip_gram_tokens, recipe.seed)
        table = word_table(vectors, weights=frequency * sif_weight)
        table[: len(RESERVED_PIECES)] = 0
        keys, cca = cca_vectors(corpus, terms, config.cca_dim, recipe.cca_tokens, recipe.seed)
        config = config.model_copy(update={"terms": len(keys)})  # a small corpus has fewer
        cca_table = CcaTable(config)
        cca_table.fill(torch.from_numpy(keys), torch.from_numpy(cca))

    torch.manual_seed(recipe.seed)
    network, heads = BiLM(config), Heads(config)
    network.joint.cca_table.load_state_dict(cca_table.state_dict())
    with torch.no_grad():
        network.encoder.table.copy_(torch.from_numpy(table))
        network.joint.sif_weight.copy_(torch.from_numpy(sif_weight))
        heads.bias.copy_(torch.from_numpy(np.log(frequency)))
    return Checkpoint(corpus.tokenizer, network, heads, history)


def continued_start(folder: ModelFolder, history: History) -> Checkpoint:
    """The model as it is. New words are added once the corpus has been read."""
    network = load_network(folder)
    assert isinstance(network, BiLM)  # only these have heads
    heads = Heads(network.config)
    heads.load_state_dict(safetensors.torch.load(folder.read(HEADS)))
    tokenizer = Tokenizer.from_bytes(folder.read(TOKENIZER))
    return Checkpoint(tokenizer, network, heads, history)
