"""Kiwi's morpheme tags for a sample of the prepared corpus, as targets of the tag loss.

A token gets four tags: its own, and those of its word's first morpheme, stem and last morpheme.
Those three decide a Korean word's part of speech, which each of its pieces should know.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from koelmo.model.network.heads import NO_TAG, TAG_IDS, TAGS_PER_TOKEN
from koelmo.training.checksums import read_arrays, write_arrays
from koelmo.training.data.corpus import Corpus
from koelmo.training.data.vocabulary import analysed, is_korean

_FILE = "tags.safetensors"
_CONTENT_TAGS = ("NNG", "XR", "VV", "VA", "SL")  # SL is a word in Latin letters

Morpheme = tuple[int, str]  # where it starts in the sentence, and its tag


class Tags:
    def __init__(self, folder: Path) -> None:
        stored, _ = read_arrays(folder / _FILE)
        self._starts = dict(zip(stored["sentences"].tolist(), stored["starts"], strict=False))
        self._tags = stored["tags"]

    def of(self, sentence: int, length: int) -> NDArray[np.uint8]:
        """(length, TAGS_PER_TOKEN), all `NO_TAG` for a sentence outside the sample."""
        if (start := self._starts.get(sentence)) is None:
            return np.zeros((length, TAGS_PER_TOKEN), np.uint8)
        return self._tags[start : start + length]

    def content_shares(self, corpus: Corpus) -> NDArray[np.float64]:
        """For each piece, the share of its uses in which it is a common noun, verb or adjective.

        With no tags to go by, a piece of several letters counts as one.
        """
        pieces = corpus.tokenizer.pieces
        ids, _ = corpus.pieces_of(np.array(list(self._starts), np.int64))
        is_content = np.isin(self._tags[:, 0], [TAG_IDS[tag] for tag in _CONTENT_TAGS])
        prior = np.array([piece.isalpha() and len(piece) > 1 for piece in pieces])
        content, uses = (np.bincount(ids, weights, len(pieces)) for weights in (is_content, None))
        shares: NDArray[np.float64] = (content + prior) / (uses + 1)
        return shares


def write_tags(corpus: Corpus, tokens: int) -> None:
    """Tags about `tokens` tokens, unless the file exists. A non-Korean corpus gets no tags."""
    if not (corpus.folder / _FILE).exists():
        stride = -(-len(corpus.train.codes) // max(tokens, 1))
        sample = list(range(0, len(corpus.train), stride)) if tokens else []
        texts = ["".join(corpus.written(corpus.train[sentence])) for sentence in sample]
        if not is_korean(texts):
            sample, texts = [], []
        tags = [
            token_tags(corpus.written(corpus.train[sentence]), [(m.start, m.tag) for m in analysis])
            for sentence, analysis in zip(sample, analysed(texts, "Tagging"), strict=True)
        ]
        stored = {
            "sentences": np.array(sample, np.int64),
            "starts": np.cumsum([0, *map(len, tags)]),
            "tags": np.concatenate([np.zeros((0, TAGS_PER_TOKEN), np.uint8), *tags]),
        }
        write_arrays(corpus.folder / _FILE, stored, {})


def token_tags(written: Sequence[str], morphemes: Sequence[Morpheme]) -> NDArray[np.uint8]:
    """`written` holds each token with its leading space. Punctuation is a word of its own."""
    ends = list(accumulate(map(len, written)))
    own: list[list[str]] = [[] for _ in written]
    for start, tag in morphemes:
        own[min(bisect_right(ends, start), len(own) - 1)].append(tag.partition("-")[0])

    words: list[list[int]] = []
    for index, token in enumerate(written):
        if token[0] == " " or not words or not (token[-1] + written[index - 1][-1]).isalnum():
            words.append([])
        words[-1].append(index)

    tags = np.zeros((len(written), TAGS_PER_TOKEN), np.uint8)
    for word in words:
        if names := [name for index in word for name in own[index]]:
            stem = next((name for name in reversed(names) if name[0] not in "JE"), names[0])
            current = names[0]
            for index in word:
                current = (own[index] or [current])[0]  # a piece may be the rest of a morpheme
                roles = (current, names[0], stem, names[-1])
                tags[index] = [TAG_IDS.get(name, NO_TAG) for name in roles]
    return tags
