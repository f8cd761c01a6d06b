"""Runs the token encoder. A spelling's output is the same to the last bit in any run on the CPU.

int8 depends on that: a last bit of an LSTM's input can decide which way it is rounded.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from koelmo.model.arrays import Ids
from koelmo.model.runtime.device_array import Value
from koelmo.model.runtime.lengths import batches_by_length
from koelmo.model.runtime.session import Session
from koelmo.model.text.elmo_tokenizer import ElmoTokenizer
from koelmo.model.text.tokenizer import Tokenizer


class TokenEncoder:
    """Its outputs are "token", which is layer 0, and "skip" if the model has a joint layer.

    "skip" holds the word vector, SIF weight and identity vector, which bypass the stacks.
    """

    def __init__(self, session: Session, tokenizer: Tokenizer | ElmoTokenizer) -> None:
        self._session, self._tokenizer = session, tokenizer
        self.widths: dict[str, int] = {name: n for name, (_, n) in session.output_shapes.items()}

    def runs(
        self, spellings: Sequence[str], budget: int
    ) -> Iterator[tuple[list[str], Ids, dict[str, Value]]]:
        """Groups of the spellings, each with its piece ids and its outputs.

        A run takes about as much memory as a batch of `budget` tokens.
        """
        sizes = [len(spelling) + 1 for spelling in spellings]
        for indices in batches_by_length(sizes, budget // 2, padding=budget // 8):
            part = [spellings[index] for index in indices]
            # A product of one row may take a matrix-vector kernel, which adds in another order.
            filled = part * 2 if len(part) == 1 else part
            piece_ids = np.array(list(map(self._tokenizer.piece_id, filled)), np.int64)
            outputs = self._session.run(symbols=self._tokenizer.spell(filled), piece_ids=piece_ids)
            named = {name: y[: len(part)] for name, y in zip(self.widths, outputs, strict=True)}
            yield part, piece_ids[: len(part)], named
