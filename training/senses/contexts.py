"""What the joint layer makes of each labelled use, before any prototype draws it."""

from collections import defaultdict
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

_TOKENS_PER_SIDE = 16  # further ones hardly move a context, and would double the time
_BATCH_TOKENS = 2000


@dataclass(frozen=True)
class Contexts:
    vectors: Tensor  # (uses, word_dim), of unit length
    senses_of_piece: dict[int, list[list[int]]]  # each sense's rows, with the commonest sense first


@torch.no_grad()
def labelled_contexts(network: BiLM, tokenizer: Tokenizer, uses: Sequence[SenseUse]) -> Contexts:
    """Prototypes belong to a piece, so a use is left out unless its word lies in a single one."""
    windows, places = list[Tokens](), list[int]()
    rows: dict[int, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for use in uses:
        tokens = tokenizer.split(use.text)
        at = [n for n, (a, b) in enumerate(tokens.offsets) if a < use.end and use.start < b]
        if len(at) == 1 and (piece := tokenizer.piece_id(tokens.spellings[at[0]])) != UNKNOWN_ID:
            # A use with no sense, such as a name, is like no other.
            rows[piece][(use.word, use.sense) if use.sense else len(windows)].append(len(windows))
            near = slice(max(at[0] - _TOKENS_PER_SIDE, 0), at[0] + _TOKENS_PER_SIDE + 1)
            windows.append(Tokens(tokens.spellings[near], [], tokens.starts_word[near]))
            places.append(at[0] - near.start)

    device, lengths = network.encoder.table.device, [len(w.spellings) for w in windows]
    vectors, place = torch.zeros(len(windows), network.config.word_dim), torch.tensor(places)
    batches = list(batches_by_length(lengths, _BATCH_TOKENS, padding=_BATCH_TOKENS // 16))
    for batch in tqdm(batches, "Reading labelled senses", leave=False):
        inputs = Inputs.of_tokens([windows[row] for row in batch], tokenizer).to(device)
        x = network.eval().states(inputs).joint_inputs
        _, guesses = network.joint.guesses(x, x.words)
        vectors[batch] = guesses.cpu()[place[batch], torch.arange(len(batch))]
    by_size = {piece: sorted(s.values(), key=len, reverse=True) for piece, s in rows.items()}
    return Contexts(functional.normalize(vectors), by_size)
