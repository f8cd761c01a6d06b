"""What the joint layer makes of each labelled use, before any prototype draws it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from koelmo.formats.sense_uses import SenseUse
from koelmo.model.network.bilm import BiLM
from koelmo.model.network.inputs import Inputs
from koelmo.model.runtime.lengths import batches_by_length
from koelmo.model.text.tokenizer import UNKNOWN_ID, Tokenizer, Tokens

MIN_USES = 2  # of a sense that gets a prototype
_TOKENS_PER_SIDE = 16  # further ones hardly move a context, and would double the time
_BATCH_TOKENS = 2000

Sense = tuple[str, str]  # a word, and its sense's name


@dataclass(frozen=True)
class _Located:
    sense: Sense
    key: int  # of the word's piece, or of its last two
    is_whole: bool  # its tokens hold nothing but the word
    window: Tokens
    place: int  # of its last token in `window`


@dataclass(frozen=True)
class Contexts:
    vectors: Tensor  # (uses, word_dim), of unit length
    senses_of_term: dict[int, list[list[int]]]  # by key, each sense's rows, the likeliest first
    strays_of_term: dict[int, list[int]]  # the rows of its uses that fit no sense, such as names


def labelled_contexts(network: BiLM, tokenizer: Tokenizer, uses: Sequence[SenseUse]) -> Contexts:
    """A sense's rows are its uses in every form, so 썼, 쓰 and 쓴 get the same prototypes."""
    located = [found for use in uses if (found := _located(use, tokenizer))]
    senses = _senses_of_terms([use for use in located if use.sense[1]])
    wanted = {sense for kept in senses.values() for sense in kept}
    located = [u for u in located if (u.sense in wanted if u.sense[1] else u.key in senses)]
    rows, strays = defaultdict[Sense, list[int]](list), defaultdict[int, list[int]](list)
    for row, use in enumerate(located):
        (rows[use.sense] if use.sense[1] else strays[use.key]).append(row)
    by_term = {key: [rows[sense] for sense in kept] for key, kept in senses.items()}
    return Contexts(_guesses(network, tokenizer, located), by_term, strays)


def _senses_of_terms(uses: Sequence[_Located]) -> dict[int, list[Sense]]:
    """By key, for the terms that have several, the likeliest first."""
    counts, of_word = defaultdict[int, Counter[Sense]](Counter), defaultdict[str, list[Sense]](list)
    for use in uses:
        counts[use.key][use.sense] += 1
    for sense, count in Counter(use.sense for use in uses).items():
        of_word[sense[0]] += [sense] * (count >= MIN_USES)
    # A common form of a word can have any of its senses, but a longer word that holds it cannot.
    for (key, word), count in Counter((u.key, u.sense[0]) for u in uses if u.is_whole).items():
        if count >= MIN_USES:
            counts[key].update(dict.fromkeys(of_word[word], MIN_USES))
    return {
        key: kept
        for key, seen in counts.items()
        if len(kept := [sense for sense, count in seen.most_common() if count >= MIN_USES]) > 1
    }


def _located(use: SenseUse, tokenizer: Tokenizer) -> _Located | None:
    """None for a use that ends in a token with no piece."""
    tokens = tokenizer.split(use.text)
    at = [n for n, (a, b) in enumerate(tokens.offsets) if a < use.end and use.start < b]
    ids = [tokenizer.piece_id(tokens.spellings[n]) for n in at[-2:]]
    if not at or UNKNOWN_ID in ids:
        return None
    key = ids[-1] + ids[0] * len(tokenizer.pieces) * (len(at) > 1)
    is_whole = (tokens.offsets[at[0]][0], tokens.offsets[at[-1]][1]) == (use.start, use.end)
    near = slice(max(at[-1] - _TOKENS_PER_SIDE, 0), at[-1] + _TOKENS_PER_SIDE + 1)
    window = Tokens(tokens.spellings[near], [], tokens.starts_word[near])
    return _Located((use.word, use.sense), key, is_whole, window, at[-1] - near.start)


@torch.no_grad()
def _guesses(network: BiLM, tokenizer: Tokenizer, uses: Sequence[_Located]) -> Tensor:
    device, lengths = network.encoder.table.device, [len(use.window.spellings) for use in uses]
    vectors = torch.zeros(len(uses), network.config.word_dim)
    batches = list(batches_by_length(lengths, _BATCH_TOKENS, padding=_BATCH_TOKENS // 16))
    for batch in tqdm(batches, "Reading labelled senses", leave=False):
        inputs = Inputs.of_tokens([uses[row].window for row in batch], tokenizer).to(device)
        x = network.eval().states(inputs).joint_inputs
        _, guesses = network.joint.guesses(x, x.words)
        vectors[batch] = guesses.cpu()[[uses[row].place for row in batch], range(len(batch))]
    return functional.normalize(vectors)
