"""The work of `senses tag --per-word`: one plain row for each word."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from koelmo.downstream.task import Result
from koelmo.formats.outputs.layout import Chunk
from koelmo.senses.study.passages import sentences_at
from koelmo.service.batch.predictions import PredictionWork
from koelmo.service.batch.source import RowBlock


class WordRowsWork(PredictionWork):
    splits_rows = True

    def options(self) -> dict[str, Any]:
        return super().options() | {"per_word": True}

    def result_columns(self) -> dict[str, pa.DataType]:
        word = super().result_columns()["words"].value_type
        plain = {field.name: field.type for field in word if not pa.types.is_list(field.type)}
        return {"form": pa.string(), **plain, "sentence": pa.string()}

    def _predict(self, block: RowBlock) -> Chunk:
        chunk, columns = super()._predict(block), self.result_columns()
        # A text with no word keeps one empty row, which has its error too.
        rows = [
            (index, {name: word.get(name) for name in columns})
            for index, result in enumerate(chunk.results)
            for word in list(self._words(result)) or [{}]
        ]
        return replace(
            chunk,
            rows=[chunk.rows[i] for i, _ in rows],
            texts=[chunk.texts[i] for i, _ in rows],
            kept=[[column[i] for i, _ in rows] for column in chunk.kept],
            errors=[chunk.errors[i] for i, _ in rows],
            results=[word for _, word in rows],
        )

    def _words(self, result: Result) -> Iterator[Result]:
        text, words = result["text"], result["words"]
        sentences = sentences_at(text, (word["start"] for word in words))
        for word, (start, end) in zip(words, sentences, strict=True):
            if not self._only or self._only & self._task.labels_in({"words": [word]}):
                yield word | {
                    "form": text[word["start"] : word["end"]],
                    "sentence": text[start:end],
                }
