"""Checks that a model folder gives the same vectors in onnxruntime as in torch."""

import logging
import random

import numpy as np
import torch

from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.weights import load_network
from koelmo.model.store import Files
from koelmo.model.text.tokenizer import RESERVED_PIECES, Tokenizer
from koelmo.training.errors import TrainingError

logger = logging.getLogger(__name__)

TOLERANCE = 1e-4
_WORDS_PER_TEXT = (1, 2, 3, 5, 8, 8, 9, 21, 22, 40, 300)


def check_parity(files: Files) -> None:
    folder = ModelFolder(files)
    tokenizer = folder.tokenizer()
    words = ["🙂", "똠뷁", "은행", "the", "bank", ".", "1999"]
    if isinstance(tokenizer, Tokenizer):
        words += tokenizer.pieces[len(RESERVED_PIECES) :][:2000]
    rng = random.Random(0)
    texts = [
        "".join(rng.choice(words) + rng.choice(["", " "]) for _ in range(count))
        for count in _WORDS_PER_TEXT
    ]
    served = Embedder(folder, "cpu", None).embed(texts, layer="all")
    network, differences = load_network(folder), []
    for text, embedding in zip(texts, served, strict=True):
        with torch.no_grad():
            expected = network(Inputs.of_tokens([tokenizer.split(text)], tokenizer))[:, :, 0]
        differences.append(np.abs(embedding.vectors - expected.numpy()).max())

    largest = np.max(differences)
    if not largest <= TOLERANCE:
        raise TrainingError(
            f"the exported graphs differ from torch by {largest:.1e}, more than {TOLERANCE:.0e}. "
            "No model was written."
        )
    logger.info("onnxruntime agrees with torch within %.1e", largest)
