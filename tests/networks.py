"""Untrained networks of any shape, and a network's vectors straight from torch."""

import torch

from koelmo.model.config import NetworkConfig
from koelmo.model.folder import ModelFolder
from koelmo.model.legacy.version_1 import VERSION_1_SETTINGS
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.heads import Heads
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.sense_prototypes import MAX_SENSES
from koelmo.model.network.weights import load_network
from koelmo.training.loop.checkpoint import Checkpoint, History
from koelmo.training.recipe import Budget, Recipe


def random_state(tokenizer, *, first_release=False, **sizes):
    recipe = Recipe(**{"width": 16, "hidden": 16, "filters": 12} | sizes)
    pieces = len(tokenizer.pieces)
    keys = torch.arange(0, pieces**2, 2)  # texts then meet pairs, lone pieces and misses
    keys = keys[(keys < pieces) | (keys % pieces > 0) & (keys % 3 > 0)]
    bigrams = keys[keys >= pieces][::5]
    counts = torch.arange(pieces + len(bigrams)) % (MAX_SENSES + 1)
    sizes = {"prototypes": int(counts.sum()), "prototype_bigrams": len(bigrams)}
    changes = VERSION_1_SETTINGS if first_release else sizes
    config = NetworkConfig(**recipe.network(pieces, len(keys)).model_dump() | changes)
    torch.manual_seed(0)
    network = BiLM(config).eval()
    with torch.no_grad():
        network.encoder.table.random_(-127, 128)
        network.joint.sif_weight.uniform_()
        topic = torch.randn(len(keys), config.topic_dim) / config.topic_dim**0.5
        network.joint.topic_table.fill(keys, topic * (keys > 0)[:, None])
        if not first_release:
            network.joint.topic_lengths.uniform_()
            senses = network.joint.senses
            senses.bigrams.copy_(bigrams)
            senses.starts[1:] += counts.cumsum(0)
            senses.vectors[1:] = torch.nn.functional.normalize(torch.randn_like(senses.vectors[1:]))
            senses.projection += 0.1 * torch.randn_like(senses.projection)
        for parameter in network.parameters():  # so that nothing which starts at zero hides a fault
            parameter.add_(0.1 * torch.randn_like(parameter))
    history = History(preset=None, recipe=recipe, corpus=[], budget=Budget())
    return Checkpoint(tokenizer, network, Heads(config), history)


@torch.no_grad()
def torch_layers(model, text):
    """(layers, tokens, dim)."""
    folder = ModelFolder(model)
    tokenizer = folder.tokenizer()
    inputs = Inputs.of_tokens([tokenizer.split(text)], tokenizer)
    return load_network(folder)(inputs)[:, :, 0].numpy()
