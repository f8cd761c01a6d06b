"""Everything that decides what a run trains, except its corpus and its length."""

from typing import Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from koelmo.model.config import Cell, JointConfig, NetworkConfig

Preset = Literal["tiny", "base", "elmo"]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    cell: Cell = "lstm"
    depth: PositiveInt = 2
    width: int = Field(256, ge=8, multiple_of=4)
    hidden: PositiveInt = 192
    filters: PositiveInt = 256
    highways: PositiveInt = 2

    # These are copied into each new model's config, so changing one here changes no stored model.
    layer_norm_epsilon: PositiveFloat = 1e-5
    int8_weight_limit: int = 63  # seven bits: with eight, sums saturate on processors without VNNI
    int8_input_bound: PositiveFloat | None = 4.5  # the inputs have a standard deviation near 1
    joint: JointConfig = JointConfig(
        topic_weight=0.7,
        topic_decay_per_token=0.9,
        topic_quantisation_step=0.335,  # optimal for 16 evenly spaced levels of a normal variable
        identity_share=0.5,
        squared_length_per_width=0.5,  # as long as the other layers, so that a mix is balanced
        norm_smoothing=0.01,
    )

    vocabulary: int = Field(60_000, ge=100)
    vocabulary_lines: PositiveInt = 400_000
    morphemes: bool = True
    skip_gram_tokens: PositiveInt = 240_000_000
    # The first release stored these two as gist_terms and gist_tokens.
    topic_terms: PositiveInt = Field(
        95_000, validation_alias=AliasChoices("topic_terms", "gist_terms")
    )
    topic_tokens: PositiveInt = Field(
        400_000_000, validation_alias=AliasChoices("topic_tokens", "gist_tokens")
    )
    tagged_tokens: int = Field(10_000_000, ge=0)
    lines_per_file: PositiveInt | None = None

    cloze_weight: float = Field(1.0, ge=0)
    tag_weight: float = Field(1.0, ge=0)

    batch_tokens: PositiveInt = 2000
    learning_rate: PositiveFloat = 0.002
    warmup_steps: PositiveInt = 100
    clip_norm: PositiveFloat = 1.0
    seed: int = Field(0, ge=0, lt=2**31)

    def network(self, pieces: int, terms: int) -> NetworkConfig:
        shared = self.model_dump(include=set(NetworkConfig.model_fields))
        return NetworkConfig(
            pieces=pieces, terms=terms, frequent_pieces=min(pieces, 4096), **shared
        )


PRESETS: dict[Preset, Recipe] = {
    "tiny": Recipe(
        width=32,
        hidden=32,
        filters=32,
        highways=1,
        vocabulary=4000,
        vocabulary_lines=2000,
        skip_gram_tokens=200_000,
        topic_terms=8000,
        topic_tokens=200_000,
        tagged_tokens=0,
        lines_per_file=5000,
        batch_tokens=500,
        learning_rate=0.01,
        warmup_steps=5,
    ),
    "base": Recipe(),
    # The sizes of Peters et al. (2018): 4,096 cells projected to 512, and 2,048 character filters.
    "elmo": Recipe(
        width=512,
        hidden=4096,
        filters=2048,
        vocabulary=64_000,
        batch_tokens=8000,
        learning_rate=0.0005,
        warmup_steps=1000,
    ),
}


class Budget(BaseModel):
    """A run's total length, resumes included. It ends at the first limit that it reaches."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    epochs: PositiveFloat | None = None
    minutes: PositiveFloat | None = None

    def spent(self, epochs: float, seconds: float) -> float:
        """The fraction of the budget that is used up. The default budget is one epoch."""
        if self.epochs is None and self.minutes is None:
            return epochs
        return max(
            epochs / self.epochs if self.epochs else 0.0,
            seconds / 60 / self.minutes if self.minutes else 0.0,
        )
