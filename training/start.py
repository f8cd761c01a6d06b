"""A run's first checkpoint: fresh from a corpus, or from a model that is to learn more."""

import numpy as np
import safetensors.torch
import torch

from koelmo.model.folder import HEADS, TOKENIZER, ModelFolder
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.gist_table import GistTable
from koelmo.model.network.weights import load_network
from koelmo.model.tokenizer import RESERVED_PIECES, Tokenizer
from koelmo.training.checkpoint import Checkpoint, History
from koelmo.training.corpus import Corpus
from koelmo.training.heads import Heads
from koelmo.training.word_vectors import skip_gram, word_table

_HALF_SALIENT_FREQUENCY = 3e-4


def fresh_start(corpus: Corpus, history: History, tables_of: BiLM | None = None) -> Checkpoint:
    """`tables_of` saves learning the word and gist tables again."""
    recipe = history.recipe
    terms = tables_of.config.terms if tables_of else recipe.gist_terms
    config = recipe.network(len(corpus.tokenizer.pieces), terms)
    counts = corpus.piece_counts() + 0.5
    frequency = counts / counts.sum()
    salience = _HALF_SALIENT_FREQUENCY / (_HALF_SALIENT_FREQUENCY + frequency)
    if tables_of:
        table, gist_table = tables_of.encoder.table.numpy(), tables_of.joint.gist_table
    else:
        # Late, as it needs scipy: a prepared run trains on machines that lack it.
        from koelmo.training.gist_vectors import gist_vectors

        vectors = skip_gram(corpus, config.word_dim, recipe.skip_gram_tokens, recipe.seed)
        table = word_table(vectors, weights=frequency * salience)
        table[: len(RESERVED_PIECES)] = 0
        keys, gists = gist_vectors(corpus, terms, config.gist_dim, recipe.gist_tokens, recipe.seed)
        config = config.model_copy(update={"terms": len(keys)})  # a small corpus has fewer
        gist_table = GistTable(config)
        gist_table.fill(torch.from_numpy(keys), torch.from_numpy(gists))

    torch.manual_seed(recipe.seed)
    network, heads = BiLM(config), Heads(config)
    network.joint.gist_table.load_state_dict(gist_table.state_dict())
    with torch.no_grad():
        network.encoder.table.copy_(torch.from_numpy(table))
        network.joint.salience.copy_(torch.from_numpy(salience))
        heads.bias.copy_(torch.from_numpy(np.log(frequency)))
    return Checkpoint(corpus.tokenizer, network, heads, history)


def continued_start(folder: ModelFolder, history: History) -> Checkpoint:
    """The tokenizer and both tables stay. New words are learnt through their pieces."""
    network = load_network(folder)
    assert isinstance(network, BiLM)  # only these have heads
    heads = Heads(network.config)
    heads.load_state_dict(safetensors.torch.load(folder.read(HEADS)))
    tokenizer = Tokenizer.from_bytes(folder.read(TOKENIZER))
    return Checkpoint(tokenizer, network, heads, history)
