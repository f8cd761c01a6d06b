"""An embedder's tokenizer and raw states, for the code that looks inside a model."""

from collections.abc import Sequence

from koelmo.model.arrays import Halves
from koelmo.model.config import DIRECTIONS, Direction
from koelmo.model.embedder import Embedder
from koelmo.model.text.elmo_tokenizer import ElmoTokenizer
from koelmo.model.text.tokenizer import Tokenizer, Tokens


def tokenizer_of(embedder: Embedder) -> Tokenizer | ElmoTokenizer:
    return embedder._network.tokenizer


def layer_states(
    embedder: Embedder, tokens: Tokens, layer: int, directions: Sequence[Direction] = DIRECTIONS
) -> Halves:
    """One layer's halves for one text, each (tokens, width)."""
    [halves] = embedder._network.run([tokens], [layer], directions)
    return {direction: half[:, 0] for direction, half in halves.items()}
