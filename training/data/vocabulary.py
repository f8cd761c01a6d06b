"""Learns the tokenizer's pieces from a sample of lines.

For Korean, pieces and their probabilities are counted from Kiwi's morpheme boundaries, so the
tokenizer imitates the analyser without needing it. Other text gets plain Unigram training.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import tokenizers
from tokenizers import models, pre_tokenizers, trainers
from tqdm import tqdm

from koelmo.model.text.folding import fold, usual_folds
from koelmo.model.text.morphemes import kiwi
from koelmo.model.text.tokenizer import RESERVED_PIECES, WORD, Tokenizer
from koelmo.training.data.particles import with_particles_cut

_LONGEST_PIECE = 12
_HANGUL = re.compile("[가-힣]")
_KOREAN_PIECE = re.compile(r"[가-힣]+|[ㄱ-ㅣ]{1,3}|[0-9]{1,2}|[.!?~^]{1,3}|.")
_FOREIGN_WORD = re.compile(r"[A-Za-z]+")
_KOREAN_SHARE_OF_LINES = 0.3
_UNSEEN_COUNT = 0.5
# Taken from each piece's log probability, or frequent syllables would beat a rare word they spell.
_SPLIT_PENALTY = 0.75

Occurrence = tuple[str, bool]  # a piece, and whether it starts a word


def learn_tokenizer(lines: Sequence[str], size: int, *, morphemes: bool) -> Tokenizer:
    folds = usual_folds()
    lines = [fold(line, folds) for line in lines]
    if korean := morphemes and is_korean(lines):
        counts = Counter(filter(_is_korean_piece, _surface_morphemes(lines)))
        foreign = [word for line in lines for word in _FOREIGN_WORD.findall(line)]
        foreign_pieces = round(size * (1.03 - _korean_share(lines)))
        counts.update(_unigram_pieces(foreign, max(100, foreign_pieces)))
    else:
        counts = Counter(_unigram_pieces(lines, size))

    totals: Counter[str] = Counter()
    for (piece, _), count in counts.items():
        totals[piece] += count
        if len(piece) > 1:  # any piece may have to be spelt out, so its characters need entries
            totals.update(piece)
    pieces = sorted(totals, key=lambda piece: (-totals[piece], piece))[
        : size - len(RESERVED_PIECES)
    ]
    at_start, inside = (_scores([counts[p, first] for p in pieces]) for first in (True, False))
    tokenizer = Tokenizer.from_scores(list(zip(pieces, at_start, inside, strict=True)), folds)
    return with_particles_cut(tokenizer, lines) if korean else tokenizer


def is_korean(lines: Sequence[str]) -> bool:
    return _korean_share(lines) >= _KOREAN_SHARE_OF_LINES


def _korean_share(lines: Sequence[str]) -> float:
    return sum(bool(_HANGUL.search(line)) for line in lines) / max(len(lines), 1)


def _scores(counts: Sequence[int]) -> list[float]:
    total = sum(counts) + _UNSEEN_COUNT * len(counts)
    return [round(math.log((n + _UNSEEN_COUNT) / total) - _SPLIT_PENALTY, 1) for n in counts]


def _is_korean_piece(occurrence: Occurrence) -> bool:
    piece, _ = occurrence
    return len(piece) <= _LONGEST_PIECE and bool(_KOREAN_PIECE.fullmatch(piece))


def _starts_word(line: str, at: int) -> bool:
    return at == 0 or line[at - 1].isspace()


def analysed(lines: Sequence[str], task: str, **options: Any) -> Iterator[Any]:
    """Kiwi's tokens for each line. With no lines Kiwi is not loaded."""
    if lines:
        found = kiwi().tokenize(lines, **options)
        yield from tqdm(found, task, len(lines), unit=" lines", leave=False)


def _surface_morphemes(lines: Sequence[str]) -> Iterator[Occurrence]:
    for line, morphemes in zip(lines, analysed(lines, "Finding morphemes"), strict=True):
        # Contracted morphemes overlap (갔 is 가 + 았), so cut the surface at every boundary.
        cuts = sorted({cut for morpheme in morphemes for cut in (morpheme.start, morpheme.end)})
        for start, end in pairwise(cuts):
            for piece in WORD.finditer(line, start, end):
                yield piece[0], _starts_word(line, piece.start())


def _unigram_pieces(lines: Sequence[str], size: int) -> Iterator[Occurrence]:
    if not lines:
        return
    unigram = tokenizers.Tokenizer(models.Unigram())
    unigram.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    alphabet = {char for line in lines for char in line}
    trainer = trainers.UnigramTrainer(
        vocab_size=max(size, len(alphabet) + 1),
        max_piece_length=_LONGEST_PIECE,
        show_progress=False,
    )
    unigram.train_from_iterator(lines, trainer)
    for line in lines:
        for start, end in unigram.encode(line).offsets:
            yield line[start:end], _starts_word(line, start)
