"""A text as the tagger reads it: one step per character, with its token's vectors.

The steps are characters because an entity or a word may end inside one of the model's tokens.
"""

import unicodedata
import zlib
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from koelmo.model import Embedding
from koelmo.model.folder import Manifest

BUCKETS = 1 << 15
CLUES = 5

_CHARACTER = regex.compile(r"\X")


@dataclass(frozen=True)
class CharacterFeatures:
    vectors: NDArray[np.float16]  # (tokens, features)
    rows: NDArray[np.int64]  # (steps, 3): its token, and the first and last token of its word
    clues: NDArray[np.int64]  # (steps, CLUES): hashed character n-grams and boundary flags
    offsets: NDArray[np.int64]  # (steps, 2)


def feature_count(manifest: Manifest) -> int:
    return (2 * manifest.network.top_layer + 1) * manifest.network.width


def character_features(embedding: Embedding) -> CharacterFeatures:
    """`embedding` has all its layers."""
    places: list[tuple[int, int]] = []
    characters, owners, edges = [], [], []
    for row, (token, (start, _)) in enumerate(
        zip(embedding.tokens, embedding.offsets, strict=True)
    ):
        for match in _CHARACTER.finditer(token):
            places.append((start + match.start(), start + match.end()))
            characters.append(unicodedata.normalize("NFC", match[0]))
            owners.append(row)
            edges.append((match.start() == 0) + 2 * (match.end() == len(token)))

    offsets = np.array(places, np.int64).reshape(-1, 2)
    gaps = [True, *(offsets[1:, 0] > offsets[:-1, 1]).tolist(), True]
    before = [" " if gap else c for gap, c in zip(gaps, ["", *characters], strict=False)]
    after = [" " if gap else c for gap, c in zip(gaps[1:], [*characters[1:], ""], strict=False)]
    clues = [
        [f"0{c}", f"1{b}{c}", f"2{c}{a}", f"3{edge}{c}", f"4{edge}{b == ' '}{a == ' '}"]
        for b, c, a, edge in zip(before, characters, after, edges, strict=False)
    ]
    hashed = [[zlib.crc32(clue.encode()) % BUCKETS for clue in step] for step in clues]

    own = np.array(owners, np.int64)
    opens, closes = np.array(gaps[: len(own)], bool), np.array(gaps[1 : len(own) + 1], bool)
    word = np.cumsum(opens) - 1
    rows = np.stack([own, own[opens][word], own[closes][word]], axis=1)
    first, *others = embedding.vectors  # layer 0 is one vector twice
    vectors = np.concatenate([first[:, : first.shape[1] // 2], *others], axis=1)
    return CharacterFeatures(
        vectors.astype(np.float16), rows, np.array(hashed, np.int64).reshape(-1, CLUES), offsets
    )
