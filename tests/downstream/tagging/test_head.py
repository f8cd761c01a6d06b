import numpy as np
import torch

from koelmo.downstream.tagging.character_steps import character_features
from koelmo.downstream.tagging.network import TagNetwork
from tests.samples import AWKWARD


def test_numpy_computes_what_torch_does(embedder):
    texts = [character_features(e) for e in embedder.embed([*AWKWARD, " "], layer="all")]
    torch.manual_seed(0)
    network = TagNetwork(texts[0].vectors.shape[1], 9).eval().requires_grad_(False)
    for weights in network.parameters():
        weights.normal_(std=0.1)
    # Torch takes all the texts at once, so this also fails if one of them sees the next.
    alone = np.concatenate([network.head().log_probabilities(text) for text in texts])
    np.testing.assert_allclose(alone, network(texts).log_softmax(1).numpy(), atol=1e-4)
