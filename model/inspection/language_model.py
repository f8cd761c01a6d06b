"""What the language model predicts, from the heads in a model's folder. It needs no torch."""

from collections.abc import Iterator

import numpy as np
import safetensors.numpy

from koelmo.model.arrays import Floats
from koelmo.model.config import DIRECTIONS, Direction
from koelmo.model.embedder import Embedder
from koelmo.model.errors import ModelError
from koelmo.model.folder import HEADS, WEIGHTS, ModelFolder
from koelmo.model.inspection.states import layer_states, tokenizer_of
from koelmo.model.text.tokenizer import (
    EDGE_ID,
    MAX_SENTENCE_TOKENS,
    RESERVED_PIECES,
    UNKNOWN_ID,
    Tokenizer,
    Tokens,
)

_ROWS_PER_CHUNK = 256
_CLOZE_WEIGHT = 10.0


class LanguageModel:
    """The arithmetic is that of `koelmo.model.network.heads`."""

    def __init__(self, folder: ModelFolder, embedder: Embedder) -> None:
        tokenizer = tokenizer_of(embedder)
        if not folder.has(HEADS) or not isinstance(tokenizer, Tokenizer):
            raise ModelError(
                f"{folder.manifest.id} has no language-model heads, so it cannot predict words"
            )
        self._embedder, self._tokenizer = embedder, tokenizer
        self._depth = folder.manifest.network.depth
        stored = safetensors.numpy.load(folder.read(HEADS))
        self._heads = {name: value.astype(np.float32) for name, value in stored.items()}
        table = safetensors.numpy.load(folder.read(WEIGHTS))["encoder.table"].astype(np.float32)
        table /= np.maximum(np.sqrt(np.einsum("pd,pd->p", table, table)), 1e-12)[:, None]
        table[: len(self._heads["adjustment"])] += self._heads["adjustment"]
        self._vectors = table
        self._is_not_word = np.array([not piece.isalpha() for piece in tokenizer.pieces])

    def surprisal(self, text: str) -> Floats:
        """(2, tokens): the negative log probability of the next token, in each direction."""
        tokens = self._tokenizer.split(text)
        ids = [EDGE_ID, *map(self._tokenizer.piece_id, tokens.spellings), EDGE_ID]
        result = np.zeros((2, len(ids) - 2), np.float32)
        states = layer_states(self._embedder, tokens, self._depth) if tokens.spellings else {}
        for row, direction, wanted in zip(result, DIRECTIONS, (ids[2:], ids[:-2]), strict=True):
            for at in range(0, len(wanted), _ROWS_PER_CHUNK):
                part = slice(at, at + _ROWS_PER_CHUNK)
                probabilities = _log_softmax(self._logits(direction, states[direction][part]))
                row[part] = -probabilities[np.arange(len(probabilities)), wanted[part]]
        return result

    def substitutes(self, text: str, index: int, count: int) -> list[tuple[str, float]]:
        """The likeliest pieces in place of the token at `index`, which is masked."""
        tokens = self._tokenizer.split(text)
        is_word = tokens.spellings[index].isalpha()
        tokens.spellings[index] = RESERVED_PIECES[UNKNOWN_ID]
        states = layer_states(self._embedder, tokens, self._depth)
        # Each direction's logits include a piece's own frequency, which must count only once.
        logits = self._heads["bias"].copy()
        neighbours: dict[Direction, int] = {"forward": index - 1, "backward": index + 1}
        for direction, neighbour in neighbours.items():
            if 0 <= neighbour < len(tokens.spellings):
                logits += (
                    self._logits(direction, states[direction][neighbour]) - self._heads["bias"]
                )
        logits += _CLOZE_WEIGHT * self._cloze_similarity(tokens, index)
        logits[: len(RESERVED_PIECES)] = -np.inf
        if is_word:  # or a closing bracket, which fits before any particle, would win
            logits[self._is_not_word] = -np.inf
        probabilities = np.exp(_log_softmax(logits))
        likeliest = np.argsort(-probabilities)[:count]
        return [
            (self._tokenizer.pieces[p], float(probabilities[p]))
            for p in likeliest
            if probabilities[p]
        ]

    def continuation(self, prompt: str, temperature: float, seed: int | None) -> Iterator[str]:
        """Yields pieces, each with the space before it, until the model ends the text."""
        tokens, rng = self._tokenizer.split(prompt), np.random.default_rng(seed)
        if not tokens.spellings:
            raise ValueError("the prompt is empty, and the model needs a first word")
        spellings, starts_word = tokens.spellings, tokens.starts_word
        while True:
            recent = Tokens(
                spellings[-MAX_SENTENCE_TOKENS:], [], starts_word[-MAX_SENTENCE_TOKENS:]
            )
            state = layer_states(self._embedder, recent, self._depth, ["forward"])["forward"][-1]
            logits = self._logits("forward", state)
            logits[UNKNOWN_ID] = -np.inf
            piece = int((logits + temperature * rng.gumbel(size=len(logits))).argmax())
            if piece == EDGE_ID:
                return
            space = self._query("space", state) @ self._vectors[piece]
            spellings.append(self._tokenizer.pieces[piece])
            starts_word.append(bool(space + temperature * rng.logistic() > 0))
            yield " " * starts_word[-1] + spellings[-1]

    def _cloze_similarity(self, tokens: Tokens, index: int) -> Floats:
        """Each piece's cosine with the joint layer's cloze guess, which reflects the topic."""
        joint = layer_states(self._embedder, tokens, self._depth + 1)
        guess = (joint["forward"] + joint["backward"])[index, -self._vectors.shape[1] :]
        scores: Floats = self._vectors @ guess
        scores[: len(self._heads["adjustment"])] -= self._heads["adjustment"] @ guess
        scores[list(map(self._tokenizer.piece_id, tokens.spellings))] = (
            0  # skips the text's own words
        )
        return scores / max(float(np.linalg.norm(guess)), 1e-12)

    def _query(self, name: str, states: Floats) -> Floats:
        query: Floats = (
            states @ self._heads[f"{name}_query.weight"].T + self._heads[f"{name}_query.bias"]
        )
        return query

    def _logits(self, direction: Direction, states: Floats) -> Floats:
        logits: Floats = self._query(direction, states) @ self._vectors.T + self._heads["bias"]
        return logits


def _log_softmax(logits: Floats) -> Floats:
    shifted: Floats = logits - logits.max(-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted
