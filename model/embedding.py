"""One text's result."""

from dataclasses import dataclass
from typing import NamedTuple

from koelmo.model.stage import Floats


class Token(NamedTuple):
    id: int  # 0 for a token outside the word table, which is read by its spelling alone
    text: str
    start: int
    end: int


@dataclass(frozen=True, eq=False, slots=True)
class Embedding:
    """`offsets` count code points. `vectors` is (tokens, dim), or (layers, tokens, dim)."""

    tokens: list[str]
    offsets: list[tuple[int, int]]
    vectors: Floats

    def span(self, start: int, end: int) -> Floats:
        """The mean of the tokens that overlap these characters."""
        rows = [row for row, (a, b) in enumerate(self.offsets) if max(a, start) < min(b, end)]
        if not rows:
            raise ValueError(f"no token overlaps the characters from {start} to {end}")
        mean: Floats = self.vectors[..., rows, :].mean(axis=-2)
        return mean
