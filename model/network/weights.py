"""A module's weights to and from a model folder."""

import safetensors.torch
import torch
from torch import nn

from koelmo.model.folder import WEIGHTS, ModelFolder
from koelmo.model.network.bilm import BiLM


def rounded_bytes(module: nn.Module) -> bytes:
    """float16 halves the size. Everything that reads it computes in float32."""
    return safetensors.torch.save(
        {
            name: value.to("cpu", torch.float16 if value.is_floating_point() else value.dtype)
            for name, value in module.state_dict().items()
        }
    )


def load_network(folder: ModelFolder) -> BiLM:
    network = BiLM(folder.manifest.network)
    network.load_state_dict(safetensors.torch.load(folder.read(WEIGHTS)))
    return network.eval()
