"""The corpus as token ids on disk, so that memory does not grow with it.

`tokens.bin` holds one uint32 per token: its spelling's number, doubled, plus 1 if it starts a word.
Spellings are numbered like the tokenizer's pieces, and unknown ones follow. `starts.bin` holds one
int64 per sentence, and one for the end. Every hundredth sentence goes to a held-out pair of files.
`index.json` is written last. It lists the corpus files' ranges, and the other files' checksums.
"""

import os
from array import array
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from koelmo.model.text.tokenizer import EDGE_ID, MAX_SENTENCE_TOKENS, UNKNOWN_ID, Tokenizer, Tokens
from koelmo.training.checksums import (
    check,
    check_version,
    file_checksum,
    json_checksum,
    read_json,
    write_json,
)
from koelmo.training.data.sources import Source
from koelmo.training.errors import DamagedFileError
from koelmo.training.legacy.corpus import check_without_checksums

FORMAT_VERSION = 2

_INDEX = "index.json"
_SPLITS = ("train", "held_out")
_SPLIT_FILES = ("tokens.bin", "starts.bin")
_DATA_FILES = [f"{split}/{name}" for split in _SPLITS for name in _SPLIT_FILES]
_HELD_OUT_EVERY = 100
_FIRST_HELD_OUT = 9
_SCORED_SENTENCES = 500
_MAX_UNKNOWN_SPELLINGS = 50_000
_COUNTING_CHUNK = 1 << 22


class Sentences:
    """A read-only list of sentences, each an array of token codes."""

    def __init__(self, folder: Path) -> None:
        self.starts: NDArray[np.int64] = np.asarray(np.memmap(folder / "starts.bin", np.int64, "r"))
        self.codes: NDArray[np.uint32] = np.zeros(0, np.uint32)
        if len(self):  # an empty file cannot be mapped
            self.codes = np.asarray(np.memmap(folder / "tokens.bin", np.uint32, "r"))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> NDArray[np.uint32]:
        return self.codes[self.starts[index] : self.starts[index + 1]]


@dataclass(frozen=True)
class Part:
    """The training sentences that came from one file."""

    name: str
    weight: float
    start: int
    stop: int


class Corpus:
    def __init__(self, folder: Path, tokenizer: Tokenizer) -> None:
        index = read_json(folder / _INDEX)
        self.folder, self.tokenizer = folder, tokenizer
        self.spellings: list[str] = tokenizer.pieces + index["unknown_spellings"]
        self.parts = [Part(**part) for part in index["parts"]]
        self.train = Sentences(folder / "train")
        self.held_out = Sentences(folder / "held_out")

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process maps the files again, instead of getting a copy of them."""
        return Corpus, (self.folder, self.tokenizer)

    def _piece_ids(self, codes: NDArray[np.uint32]) -> NDArray[np.int64]:
        numbers = codes.astype(np.int64) >> 1  # drops the bit that marks a word's start
        return np.where(numbers < len(self.tokenizer.pieces), numbers, UNKNOWN_ID)

    def tokens(self, codes: NDArray[np.uint32]) -> Tokens:
        spellings = [self.spellings[number] for number in (codes >> 1).tolist()]
        return Tokens(spellings, [], (codes % 2 == 1).tolist())

    def held_out_sample(self) -> NDArray[np.int64]:
        """The held-out sentences that a run is scored on."""
        count = len(self.held_out)
        return np.linspace(0, count - 1, min(count, _SCORED_SENTENCES)).astype(np.int64)

    def written(self, codes: NDArray[np.uint32]) -> list[str]:
        """A sentence's tokens, each with the space before it."""
        return [" " * (code & 1) + self.spellings[code >> 1] for code in codes.tolist()]

    def pieces_of(self, chosen: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The chosen training sentences, joined: each token's piece id and index into `chosen`."""
        starts = self.train.starts
        lengths = starts[chosen + 1] - starts[chosen]
        sentence = np.repeat(np.arange(len(chosen)), lengths)
        at = np.arange(len(sentence)) + (starts[chosen] - (lengths.cumsum() - lengths))[sentence]
        return self._piece_ids(self.train.codes[at]), sentence

    def piece_counts(self) -> NDArray[np.float64]:
        """How often each piece occurs per epoch, counting the files' weights."""
        counts = np.zeros(len(self.tokenizer.pieces))
        for part in self.parts:
            codes = self.train.codes[self.train.starts[part.start] : self.train.starts[part.stop]]
            for at in range(0, len(codes), _COUNTING_CHUNK):
                ids = self._piece_ids(codes[at : at + _COUNTING_CHUNK])
                counts += part.weight * np.bincount(ids, minlength=len(counts))
            counts[EDGE_ID] += part.weight * (part.stop - part.start)
        return counts


def write_corpus(sources: Sequence[Source], tokenizer: Tokenizer, folder: Path) -> None:
    numbers = {piece: number for number, piece in enumerate(tokenizer.pieces)}

    def number_of(spelling: str) -> int:
        if len(numbers) < len(tokenizer.pieces) + _MAX_UNKNOWN_SPELLINGS:
            return numbers.setdefault(spelling, len(numbers))
        return numbers.get(spelling, UNKNOWN_ID)

    parts = []
    train, held_out = (_SentenceWriter(folder / split) for split in _SPLITS)
    with closing(train), closing(held_out):
        for source in sources:
            start = train.count
            for line in tqdm(source.lines(), source.path.name, unit=" lines", leave=False):
                tokens = tokenizer.split(line, offsets=False)
                codes = [
                    2 * number_of(spelling) + first
                    for spelling, first in zip(tokens.spellings, tokens.starts_word, strict=True)
                ]
                for at in range(0, len(codes), MAX_SENTENCE_TOKENS):
                    hold = (train.count + held_out.count) % _HELD_OUT_EVERY == _FIRST_HELD_OUT
                    (held_out if hold else train).add(codes[at : at + MAX_SENTENCE_TOKENS])
            parts.append(vars(Part(source.path.name, source.weight, start, train.count)))

    index = {
        "format_version": FORMAT_VERSION,
        "parts": parts,
        "unknown_spellings": list(numbers)[len(tokenizer.pieces) :],
        "pieces_sha256": json_checksum(tokenizer.pieces),
        "files_sha256": {name: file_checksum(folder / name) for name in _DATA_FILES},
    }
    write_json(folder / _INDEX, index)


def check_corpus(folder: Path, tokenizer: Tokenizer) -> None:
    """Checks a corpus that an earlier run wrote, before training continues on it."""
    index = read_json(folder / _INDEX)
    check_version(folder, version := index.get("format_version", 1), FORMAT_VERSION)
    for name in _DATA_FILES:
        if not (folder / name).is_file():
            raise DamagedFileError(folder, f"{name} is missing")
    if version == 1:
        return check_without_checksums(folder / split for split in _SPLITS)
    for name in _DATA_FILES:
        check(folder / name, index["files_sha256"][name], file_checksum(folder / name))
    if index["pieces_sha256"] != json_checksum(tokenizer.pieces):
        raise DamagedFileError(folder, "it was prepared with another tokenizer")


def is_written(folder: Path) -> bool:
    return (folder / _INDEX).exists()


class _SentenceWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._tokens, self._starts = ((folder / name).open("wb") for name in _SPLIT_FILES)
        self._end = self.count = 0
        self._starts.write(array("q", [0]))

    def add(self, codes: list[int]) -> None:
        self._end += len(codes)
        self.count += 1
        self._tokens.write(array("I", codes))
        self._starts.write(array("q", [self._end]))

    def close(self) -> None:
        with self._tokens, self._starts:  # they must be on disk before the index is
            for stream in (self._tokens, self._starts):
                stream.flush()
                os.fsync(stream.fileno())
