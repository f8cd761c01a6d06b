"""Saves and loads a torch module's weights in the format of a model folder."""

import safetensors.torch
import torch
from torch import nn

from koelmo.model.config import ElmoConfig
from koelmo.model.folder import WEIGHTS, ModelFolder
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.elmo import OriginalElmo


def weight_bytes(module: nn.Module) -> bytes:
    """Stores float16, or float32 for imported ELMo weights. Both are loaded as float32."""
    stored = torch.float32 if isinstance(module, OriginalElmo) else torch.float16
    return safetensors.torch.save(
        {
            name: value.to("cpu", stored if value.is_floating_point() else value.dtype).contiguous()
            for name, value in module.state_dict().items()
        }
    )


def load_network(folder: ModelFolder) -> BiLM | OriginalElmo:
    config = folder.manifest.network
    network = OriginalElmo(config) if isinstance(config, ElmoConfig) else BiLM(config)
    network.load_state_dict(safetensors.torch.load(folder.read(WEIGHTS)))
    return network.eval()
