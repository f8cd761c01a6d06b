"""Embeds a word that is known beforehand as tokens of its own.

The tokenizer joins a few common words to their particles. The vector of such a token (배가) is far
from that of the word alone (배), whatever its sense.
"""

from collections.abc import Sequence
from itertools import chain, pairwise

from koelmo.model.embedder import Embedder
from koelmo.model.embedding import Embedding
from koelmo.model.options import Options
from koelmo.model.text.alignment import Alignment
from koelmo.model.text.tokenizer import Tokens

Spans = Sequence[tuple[int, int]]


def embed_apart(
    embedder: Embedder, texts: Sequence[str], spans: Sequence[Spans], options: Options
) -> list[Embedding]:
    """As `Embedder.embed`, but no token reaches over the start or the end of a text's spans."""
    split = embedder._network.tokenizer.split

    def aligned(text_and_spans: tuple[str, Spans]) -> Alignment:
        text, cuts = text_and_spans[0], sorted(set(chain(*text_and_spans[1])))
        usual, tokens = split(text), Tokens([], [], [])
        for spelling, (start, end), starts_word in zip(
            usual.spellings, usual.offsets, usual.starts_word, strict=True
        ):
            inside = [cut for cut in cuts if start < cut < end]
            for at, stop in pairwise([start, *inside, end]):
                part = (
                    split(text[at:stop]) if inside else Tokens([spelling], [(0, end - start)], [])
                )
                tokens.spellings.extend(part.spellings)
                tokens.offsets.extend((at + a, at + b) for a, b in part.offsets)
                tokens.starts_word.extend(starts_word and at + a == start for a, _ in part.offsets)
        return Alignment(text, tokens, tokens.offsets)

    return embedder._embed(list(zip(texts, spans, strict=True)), aligned, options)
