"""Keeps nouns apart from their particles.

배가 is a piece, since it is a rare noun, but as a whole word it is nearly always 배 and 가. Kiwi's
analyses of the corpus vote on each such word, and the tokenizer lists those that it must cut.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from koelmo.model.text.morphemes import analyse
from koelmo.model.text.tokenizer import HANGUL_WORD, Tokenizer

_NOUN_TAGS = ("NNG", "NNP", "NNB")
_LINES_FOR_PARTICLES = 3000
_COMMON_PARTICLES = 60
_MIN_VOTES, _MAX_VOTES = 2, 15  # for each word
_CHARACTERS_PER_SIDE = 12


def with_particles_cut(tokenizer: Tokenizer, lines: Sequence[str]) -> Tokenizer:
    """The pieces keep their ids and scores."""

    def is_joined(word: str, at: int) -> bool:
        if not 0 < at < len(word) or not tokenizer.piece_id(word[:at]):
            return False
        return all(end != at for _, end in tokenizer.split(word).offsets)

    # Kiwi is slow. It first shows what follows nouns, and then reads only the words in doubt.
    some = lines[:: len(lines) // _LINES_FOR_PARTICLES + 1]
    endings = Counter(word[at:] for words in _noun_lengths(some) for word, at in words if at)
    particles = {ending for ending, _ in endings.most_common(_COMMON_PARTICLES)}
    counts = Counter(word for line in lines for word in HANGUL_WORD.findall(line))
    passages: dict[str, list[str]] = {
        word: []
        for word, count in counts.items()
        if count >= _MIN_VOTES
        and any(word[at:] in particles and is_joined(word, at) for at in range(len(word)))
    }
    for line in lines:
        for match in (match for match in HANGUL_WORD.finditer(line) if match[0] in passages):
            start = line.rfind(" ", 0, max(match.start() - _CHARACTERS_PER_SIDE, 0)) + 1
            passages[match[0]].append(line[start : match.end() + _CHARACTERS_PER_SIDE])

    rng, votes = random.Random(0), defaultdict[str, list[int]](list)
    asked = [(w, p) for w, of in passages.items() for p in rng.sample(of, min(len(of), _MAX_VOTES))]
    for (word, _), words in zip(asked, _noun_lengths([p for _, p in asked]), strict=True):
        votes[word] += [at for read, at in words if read == word]
    cuts = {
        word: at
        for word, lengths in votes.items()
        for at in set(lengths)
        if 2 * lengths.count(at) > len(lengths) and is_joined(word, at)
    }
    return Tokenizer.from_scores(tokenizer.scores(), tokenizer.folds, {**tokenizer.cuts, **cuts})


def _noun_lengths(lines: Sequence[str]) -> Iterator[list[tuple[str, int]]]:
    """Each Hangul word, with its noun's length if it is a noun before a particle, or else 0."""
    for line, morphemes in zip(lines, analyse(lines), strict=True):
        lengths = {
            noun.start: noun.end - noun.start
            for noun, after in pairwise(morphemes)
            if noun.tag in _NOUN_TAGS
            and after.tag.startswith(("J", "VCP"))
            and noun.end == after.start < after.end
        }
        yield [(word[0], lengths.get(word.start(), 0)) for word in HANGUL_WORD.finditer(line)]
