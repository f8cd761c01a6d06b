"""What a job computes for each block of rows. The job and its engines know only this interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import pyarrow as pa

from koelmo.formats.outputs.layout import Chunk, VectorShape
from koelmo.model.runtime.device import DeviceChoice
from koelmo.service.batch.request import OutputFormat, Request
from koelmo.service.batch.source import RowBlock


class Work(ABC):
    activity: ClassVar[str]  # the progress bar's label
    advice_to_shrink_output: ClassVar[str] = ""

    # The default is what a slow CPU embeds with the bundled model in a second.
    characters_per_block: int = 32_000
    can_use_gpu: bool = True
    drops_rows: bool = False  # whether it may leave input rows out of the output, as --only does
    splits_rows: bool = False  # whether an input row may become several
    vectors: VectorShape | None = None  # if the output has any

    @property
    def keeps_rows(self) -> bool:
        """Whether the output has exactly one row for each of the input's."""
        return not (self.drops_rows or self.splits_rows)

    @abstractmethod
    def output_format(self, request: Request) -> OutputFormat:
        """Raises `JobError` if the request's output cannot hold this work."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """The ids of what computes the output. A job resumes only with the same ones."""

    @abstractmethod
    def options(self) -> dict[str, Any]:
        """The settings that shape the output. A job resumes only with the same ones."""

    @abstractmethod
    def kept_column_name(self, name: str) -> str:
        """The output's name for an input column that --keep copies."""

    def result_columns(self) -> dict[str, pa.DataType]:
        """The columns that this work adds, other than vectors."""
        return {}

    @abstractmethod
    def start(self, device: DeviceChoice, threads: int | None) -> Callable[[RowBlock], Chunk]:
        """Loads the model, and returns the function that computes a block."""

    def portable(self) -> Self:
        """This work in a form that runs on another machine once it is pickled."""
        return self
