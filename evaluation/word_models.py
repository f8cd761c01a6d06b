"""Static word vectors as baselines: trained by gensim on the user's corpus, or read from a file."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from koelmo.evaluation.encoders import Encoder, baseline_encoder
from koelmo.formats.folders import find_files
from koelmo.formats.tables import text_lines
from koelmo.formats.text import read_lines
from koelmo.model import Embedder, Token
from koelmo.model.arrays import Floats
from koelmo.model.errors import TaskError

_DIM = 200


def trained_encoders(corpus: Sequence[Path], lines: int, embedder: Embedder) -> Iterator[Encoder]:
    """Each reads the model's own tokens, in at most `lines` lines of each file."""
    from gensim.models import FastText, Word2Vec

    shared: dict[str, str] = {}
    sentences = [
        [shared.setdefault(token.text, token.text) for token in embedder.tokenize([line])[0]]
        for file in find_files(corpus)
        for line in islice(filter(str.strip, text_lines(file)), lines)
    ]
    if not sentences:
        raise TaskError("--corpus holds no text")
    settings = {
        "vector_size": _DIM,
        "min_count": 1 + (len(sentences) > 10_000),
        "workers": embedder.threads,
    }
    for name, kind, more in (
        ("Word2Vec CBOW", Word2Vec, {"sg": 0}),
        ("Word2Vec skip-gram", Word2Vec, {"sg": 1}),
        ("FastText", FastText, {"sg": 1, "min_n": 1, "max_n": 4, "bucket": 200_000}),
    ):
        yield _encoder(name, kind(sentences, **settings, **more).wv, _DIM, embedder)


def file_encoder(path: Path, embedder: Embedder) -> Encoder:
    """word2vec's text format, or GloVe's, which lacks its first line."""
    vectors: dict[str, Floats] = {}
    dim = 0
    for number, line in enumerate(read_lines(path), 1):
        word, *numbers = line.replace("\t", " ").rstrip().split(" ")
        if not line.strip() or (
            not vectors and len(numbers) == 1 and (word + numbers[0]).isdecimal()
        ):
            continue
        dim = dim or len(numbers)
        try:
            vectors[_composed(" ".join([word, *numbers[:-dim]]))] = np.array(
                numbers[-dim:], np.float32
            ).reshape(dim or -2)
        except ValueError:
            raise TaskError(
                f"{path}, line {number}: is not a word followed by its numbers"
            ) from None
    if not vectors or not dim:
        raise TaskError(f"{path}: holds no vectors")
    return _encoder(path.name, vectors, dim, embedder)


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def _encoder(name: str, vectors: Any, dim: int, embedder: Embedder) -> Encoder:
    def lookup(tokens: list[Token]) -> Floats:
        words = [_composed(token.text) for token in tokens]
        rows = [vectors[w] if w in vectors else np.zeros(dim) for w in words]
        return np.array(rows, np.float32).reshape(len(words), dim)

    return baseline_encoder(name, embedder, lookup)
