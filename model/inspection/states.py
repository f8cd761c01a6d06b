"""An embedder's tokenizer and raw states, for the code that looks inside a model."""

from collections.abc import Sequence

import numpy as np

from koelmo.model.arrays import Halves
from koelmo.model.config import DIRECTIONS, Direction
from koelmo.model.embedder import Embedder
from koelmo.model.runtime.batch_run import BatchRun
from koelmo.model.text.elmo_tokenizer import ElmoTokenizer
from koelmo.model.text.tokenizer import Tokenizer, Tokens


def tokenizer_of(embedder: Embedder) -> Tokenizer | ElmoTokenizer:
    return embedder._network.tokenizer


def layer_states(
    embedder: Embedder, tokens: Tokens, layer: int, directions: Sequence[Direction] = DIRECTIONS
) -> Halves:
    """One layer's halves for one text, each (tokens, width)."""
    windows = list(BatchRun(embedder._network, [tokens], [layer], directions).windows())
    return {d: np.concatenate([halves[d][:, 0] for [halves] in windows]) for d in directions}
