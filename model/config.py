"""What a model folder says about itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt

Cell = Literal["lstm", "gru", "rnn"]
Precision = Literal["float32", "int8"]
Pooling = Literal["mean", "max", "last"]
Direction = Literal["forward", "backward"]
DIRECTIONS: tuple[Direction, Direction] = ("forward", "backward")


class NetworkConfig(BaseModel):
    """The sizes of a network that koelmo trains. `width` is one direction's half of a vector."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["koelmo"] = "koelmo"
    pieces: PositiveInt
    width: int = Field(ge=8, multiple_of=4)
    hidden: PositiveInt
    depth: PositiveInt = 2
    cell: Cell = "lstm"
    symbol_dim: PositiveInt = 16
    filters: PositiveInt
    filter_width: PositiveInt = 6
    highways: PositiveInt = 2
    reach: PositiveInt = 32
    frequent_pieces: PositiveInt = 4096
    terms: PositiveInt  # rows of the gist table

    @property
    def word_dim(self) -> int:
        return self.width * 3 // 4

    @property
    def identity_dim(self) -> int:
        return self.width - self.word_dim

    @property
    def gist_dim(self) -> int:
        return 2 * self.identity_dim

    @property
    def top_layer(self) -> int:
        return self.depth + 1


class ElmoConfig(BaseModel):
    """The sizes of a model imported from bilm-tf. `width` is its `projection_dim`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["elmo"] = "elmo"
    width: PositiveInt
    hidden: PositiveInt
    depth: PositiveInt
    cell_clip: PositiveFloat | None
    projection_clip: PositiveFloat | None
    skip_connections: bool
    symbol_dim: PositiveInt
    symbols_a_word: int = Field(ge=3)
    convolutions: list[tuple[PositiveInt, PositiveInt]]  # each a width and a count of filters
    activation: Literal["relu", "tanh"]
    highways: NonNegativeInt
    projected: bool = True  # from the highways to `width`

    @property
    def filters(self) -> int:
        return sum(count for _, count in self.convolutions)

    @property
    def top_layer(self) -> int:
        return self.depth
