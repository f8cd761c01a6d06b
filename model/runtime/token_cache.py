"""A bounded, thread-safe table of token vectors. They have no context, so they never go stale.

The table is on the device that runs the network, and a batch gathers straight from it. Its rows are
written once, so reading takes no lock. A full table is replaced by an empty one, and lives on for
the batches that still read it. Common tokens are back within a batch or two.
"""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np

from koelmo.model.arrays import Ids
from koelmo.model.runtime.device_array import Value
from koelmo.model.runtime.operations import Operations
from koelmo.model.runtime.token_encoder import TokenEncoder
from koelmo.model.text.tokenizer import UNKNOWN_ID

PADDING_ROW = 0  # all zeros

# Held during a fork, so that a child process never inherits it locked.
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@dataclass
class TokenTable:
    outputs: dict[str, Value]  # each of the encoder's outputs, as (rows, its width)
    piece_ids: Ids  # (rows,), on the host
    row_of: dict[str, int] = field(default_factory=dict)  # only rows that are fully written
    reserved: int = PADDING_ROW + 1

    def rows(self, spellings: Sequence[str]) -> Ids:
        """`PADDING_ROW` for a spelling that the table lacks."""
        return np.fromiter(map(self.row_of.get, spellings, repeat(PADDING_ROW)), np.int64)


class TokenCache:
    def __init__(self, encoder: TokenEncoder, operations: Operations, capacity: int) -> None:
        self._encoder, self._operations, self._capacity = encoder, operations, capacity
        self._table = self._empty_table(capacity)

    def look_up(self, spellings: Sequence[str], budget: int) -> tuple[TokenTable, Ids]:
        """A table, and each spelling's row in it. `budget` bounds the size of an encoder run."""
        table = self._table
        rows = table.rows(spellings)
        absent = np.flatnonzero(rows == PADDING_ROW)
        if wanted := [spellings[index] for index in absent.tolist()]:
            missing = list(dict.fromkeys(wanted))
            with _lock:
                start = table.reserved
                table.reserved += len(missing)
            if start + len(missing) > len(table.piece_ids):
                return self._start_again(spellings, budget)
            self._write(table, start, missing, budget)
            rows[absent] = table.rows(wanted)
        return table, rows

    def _start_again(self, spellings: Sequence[str], budget: int) -> tuple[TokenTable, Ids]:
        distinct = list(dict.fromkeys(spellings))
        table = self._empty_table(max(self._capacity, len(distinct)))
        table.reserved += len(distinct)
        self._table = table
        self._write(table, PADDING_ROW + 1, distinct, budget)
        return table, table.rows(spellings)

    def _write(self, table: TokenTable, start: int, spellings: list[str], budget: int) -> None:
        for part, piece_ids, outputs in self._encoder.runs(spellings, budget):
            rows = slice(start, start + len(part))
            for name, output in outputs.items():
                self._operations.copy(output, table.outputs[name][rows])
            table.piece_ids[rows] = piece_ids
            table.row_of.update(zip(part, range(rows.start, rows.stop), strict=True))
            start = rows.stop

    def _empty_table(self, capacity: int) -> TokenTable:
        rows, zeros = capacity + 1, self._operations.zeros
        outputs = {name: zeros(rows, width) for name, width in self._encoder.widths.items()}
        return TokenTable(outputs, np.full(rows, UNKNOWN_ID, np.int64))
