"""Terms index the topic table. A term is a piece, or a bigram: a piece with the one before it.

A term's key is `previous * pieces + piece`. A piece alone has the unknown piece, 0, before it. The
table's keys are sorted, and the first is 0: the row of a token that has no term.
"""

import numpy as np

from koelmo.model.arrays import Ids


class Terms:
    def __init__(self, keys: Ids, pieces: int) -> None:
        self._keys, self._pieces = keys, pieces
        self._row_of_piece = rows_of(keys, np.arange(pieces))

    def rows(self, piece_ids: Ids) -> Ids:
        """Each token's table row: that of its bigram if the table has it, or else of its piece."""
        pairs = piece_ids.copy()
        pairs[1:] += piece_ids[:-1] * self._pieces
        paired = rows_of(self._keys, pairs)
        return np.where(paired, paired, self._row_of_piece[piece_ids])


def rows_of(keys: Ids, wanted: Ids) -> Ids:
    """The table row of each wanted key, or 0 for a key that the table lacks."""
    rows = np.searchsorted(keys, wanted, side="right") - 1
    return np.where(keys[rows] == wanted, rows, 0)
