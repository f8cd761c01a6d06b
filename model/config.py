"""A network's sizes, and every other number that shapes its vectors."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from koelmo.model.legacy.version_1 import VERSION_1_SETTINGS

Cell = Literal["lstm", "gru", "rnn"]
Precision = Literal["float32", "int8"]
Pooling = Literal["mean", "max", "last"]
Direction = Literal["forward", "backward"]
DIRECTIONS: tuple[Direction, Direction] = ("forward", "backward")


class JointConfig(BaseModel):
    """The joint layer's numbers that are not learnt. `docs/architecture.md` has the equations."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    topic_weight: NonNegativeFloat
    topic_decay_per_token: float = Field(gt=0, le=1)
    topic_quantisation_step: PositiveFloat  # between 4-bit levels, in standard deviations
    identity_share: float = Field(ge=0, le=1)  # a fraction of the output's squared length
    squared_length_per_width: PositiveFloat  # the output's length is sqrt(this * width)
    norm_smoothing: PositiveFloat  # added to a squared length before dividing by its root


class BlendedJointConfig(JointConfig):
    """The first release's joint layer, which blends its parts by more constants."""

    other_side_weight: NonNegativeFloat  # the opposite direction's weight in each half
    attention_weight: NonNegativeFloat
    attention_sharpness: NonNegativeFloat  # multiplies a cosine before the exponential
    same_word_cosine: float  # a word at least this similar is a repeat, and gets no attention


class NetworkConfig(BaseModel):
    """A network that koelmo trains."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Sizes. Each fixes the shape of a weight, so the weights' checksum covers them in the id.
    kind: Literal["koelmo"] = "koelmo"
    pieces: PositiveInt  # the tokenizer's vocabulary, and the rows of the word table
    width: int = Field(ge=8, multiple_of=4)  # per direction; a token's vector has twice this
    hidden: PositiveInt  # hidden units per recurrent layer
    depth: PositiveInt = 2  # recurrent layers per direction
    cell: Cell = "lstm"
    symbol_dim: PositiveInt = 16  # the embedding size of one jamo or byte
    filters: PositiveInt  # in the character CNN
    filter_width: PositiveInt = 6
    highways: PositiveInt = 2
    reach: PositiveInt = 32  # how many tokens the joint layer sees on each side
    frequent_pieces: PositiveInt = 4096  # how many pieces have a learnt output vector
    terms: PositiveInt  # rows of the topic table
    prototypes: int = Field(0, ge=0)  # senses that the joint layer has a vector for
    prototype_bigrams: int = Field(0, ge=0)  # bigrams that have prototypes of their own

    # Settings. The weights do not show them, so they are hashed into the model's id themselves.
    layer_norm_epsilon: PositiveFloat
    int8_weight_limit: int = Field(ge=1, le=127)  # the largest quantised LSTM weight
    # int8 clips an LSTM's input to ± this. With None, the range follows the batch.
    int8_input_bound: PositiveFloat | None = None
    joint: BlendedJointConfig | JointConfig

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """Unpickling skips validation, and the first release's pickles have no settings."""
        upgraded = self.model_validate(VERSION_1_SETTINGS | state["__dict__"])
        super().__setstate__(upgraded.__getstate__())

    @property
    def word_dim(self) -> int:
        return self.width * 3 // 4

    @property
    def identity_dim(self) -> int:
        return self.width - self.word_dim

    @property
    def topic_dim(self) -> int:
        return 2 * self.identity_dim

    @property
    def topic_step(self) -> float:
        """The gap between two of the topic table's 4-bit levels. Its rows have unit length."""
        return float(self.joint.topic_quantisation_step * self.topic_dim**-0.5)

    @property
    def joint_norm(self) -> float:
        """The Euclidean norm to which the joint layer scales its vectors."""
        return float((self.joint.squared_length_per_width * self.width) ** 0.5)

    @property
    def top_layer(self) -> int:
        return self.depth + 1

    @property
    def usual_layer(self) -> int:
        return self.top_layer

    @property
    def layer_before_prototypes(self) -> int:
        """The runtime's number for the top layer without its last step, the sense prototypes."""
        return self.depth + 2


class ElmoConfig(BaseModel):
    """The sizes of a model imported from bilm-tf. `width` is its `projection_dim`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_by_name=True, serialize_by_alias=True
    )

    kind: Literal["elmo"] = "elmo"
    width: PositiveInt
    hidden: PositiveInt
    depth: PositiveInt
    cell_clip: PositiveFloat | None
    projection_clip: PositiveFloat | None
    skip_connections: bool
    symbol_dim: PositiveInt
    symbols_per_word: int = Field(ge=3, alias="symbols_a_word")  # released ids hash the alias
    convolutions: list[tuple[PositiveInt, PositiveInt]]  # each a width and a count of filters
    activation: Literal["relu", "tanh"]
    highways: int = Field(ge=0)
    projected: bool = True  # from the highways to `width`

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """The first release's pickles use the alias as the field's name."""
        super().__setstate__(self.model_validate(state["__dict__"]).__getstate__())

    @property
    def filters(self) -> int:
        return sum(count for _, count in self.convolutions)

    @property
    def top_layer(self) -> int:
        return self.depth

    @property
    def usual_layer(self) -> list[float]:
        """The average of the layers, where ELMo's learned mix starts."""
        return [1 / (self.depth + 1)] * (self.depth + 1)
