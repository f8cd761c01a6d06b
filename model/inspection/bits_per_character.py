"""Bits per character: a language model's score that, unlike perplexity, holds across tokenizers."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from koelmo.model.embedder import Embedder
from koelmo.model.embedding import Token
from koelmo.model.folder import ModelFolder
from koelmo.model.inspection.language_model import LanguageModel
from koelmo.model.text.tokenizer import UNKNOWN_ID


def bits_and_characters(
    folder: ModelFolder, embedder: Embedder, texts: Iterable[str]
) -> NDArray[np.float64]:
    """(texts, 2): each text's bits and its characters without spaces, summed over both directions.

    Each direction is given its first word, since the length of the one token that it never
    predicts depends on the tokenizer. So a text of one word has no row. A token that has no piece
    also costs its UTF-8 bytes, or a smaller vocabulary would score better.
    """
    model, rows = LanguageModel(folder, embedder), []
    for text in texts:
        [tokens] = embedder.tokenize([text])
        words = [n for n in range(1, len(tokens)) if _is_spaced(text, tokens[n - 1], tokens[n])]
        if not words:
            continue
        forward, backward = model.surprisal(text) / math.log(2)
        predicted = [*tokens[words[0] :], *tokens[: words[-1]]]
        bits = forward[words[0] - 1 :].sum() + backward[: words[-1] + 1].sum()
        spelling = sum(8 * len(t.text.encode()) for t in predicted if t.id == UNKNOWN_ID)
        rows.append((bits + spelling, sum(len(token.text) for token in predicted)))
    return np.array(rows, np.float64).reshape(-1, 2)


def _is_spaced(text: str, before: Token, after: Token) -> bool:
    return any(map(str.isspace, text[before.end : after.start]))
