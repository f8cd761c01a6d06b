"""A run's first checkpoint: new weights for a corpus, or the weights of an existing model."""

import numpy as np
import safetensors.torch
import torch

from koelmo.model.folder import HEADS, TOKENIZER, ModelFolder
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.heads import Heads
from koelmo.model.network.learnt_joint_layer import LearntJointLayer
from koelmo.model.network.weights import load_network
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.data.corpus import Corpus
from koelmo.training.loop.checkpoint import Checkpoint, History
from koelmo.training.tables.learnt import Tables, piece_frequency, sif_weight


def fresh_start(corpus: Corpus, history: History, tables: Tables | None = None) -> Checkpoint:
    """Without `tables`, it learns them from the corpus."""
    recipe, frequency = history.recipe, piece_frequency(corpus)
    tables = tables or Tables.learn(corpus, recipe)
    config = recipe.network(len(corpus.tokenizer.pieces), len(tables.topic_keys))
    torch.manual_seed(recipe.seed)
    network, heads = BiLM(config), Heads(config)
    assert isinstance(network.joint, LearntJointLayer)
    network.joint.set_topic_vectors(*map(torch.tensor, (tables.topic_keys, tables.topic_vectors)))
    with torch.no_grad():
        network.encoder.table.copy_(torch.tensor(tables.words))
        network.joint.sif_weight.copy_(torch.from_numpy(sif_weight(frequency)))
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
