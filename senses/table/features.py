"""What is known of a use before any entry is considered: its vectors, and the words around it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from koelmo.model import Embedder
from koelmo.model.arrays import Floats, Ids
from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.words.uses import Use

_CONTENT_TAGS = frozenset({"NNG", "NNP", "VV", "VA", "XR", "SL", "NP"})
_BAG_REACH = 8  # morphemes on each side
_BAG_DECAY = 0.95  # for each token between a use and a content word
_TOP_LAYER_WEIGHT = 1.5  # against 1 for each other part of a context vector
_NO_MORPHEME = Morpheme("", "", -1, -1, 0.0)

# What a use's neighbour may be. A word that Kiwi cut out of a name or a typo has odd neighbours.
_NEIGHBOUR_KINDS = {"NNP": 0, "NNG": 1, "NN": 2, "J": 3, "E": 4, "V": 5, "X": 6, "SN": 7, "S": 8}
_KIND_COUNT = len(_NEIGHBOUR_KINDS) + 1
USE_TAGS = ("NNG", "NNP", "NNB", "VV", "VA", "VX")
SHAPE_SIZE = len(USE_TAGS) + 2 * (_KIND_COUNT + 3) + 6


@dataclass(frozen=True)
class Passage:
    """A text that is short enough to work on whole, with the uses that need a sense."""

    text: str
    morphemes: list[Morpheme]
    uses: list[Use]


def context_size(embedder: Embedder) -> int:
    # The contextual layers and the top layer's bag, then three halves of layer 0.
    return embedder.layers * embedder.dim + 3 * embedder.dim // 2


def use_features(passages: Sequence[Passage], embedder: Embedder) -> tuple[Floats, Floats]:
    """For all the passages' uses in order, their context vectors and (uses, SHAPE_SIZE) shapes.

    A context vector is every contextual layer at the word; layer 0 at the nearest content word on
    each side, such as a verb's object; and the other content words as a bag, in layer 0 and in the
    top layer, which gives the topic. A shape says how the word sits among its neighbours.
    """
    embeddings = embedder.embed_before_prototypes([passage.text for passage in passages])
    bases = np.cumsum([0, *(len(passage.text) for passage in passages)])
    # All the passages end to end, so that numpy handles every use at once.
    offsets = np.array(list(chain.from_iterable(e.offsets for e in embeddings)))
    offsets += np.repeat(bases[:-1], [len(e.offsets) for e in embeddings])[:, None]

    places, shapes = [], []
    for passage, base in zip(passages, bases.tolist(), strict=False):
        for use in passage.uses:
            before, after = _nearest_content(use, passage.morphemes)
            neighbours = [m.start + base if m.form else -1 for m in (before, after)]
            places.append([use.start + base, use.end + base - 1, *neighbours])
            shapes.append(_shape(use, passage.morphemes))
    at = np.array(places)
    rows = (np.searchsorted(offsets[:, 0], at, side="right") - 1).clip(min=0)

    half = embedder.dim // 2  # layer 0 is the same in both halves
    layers = np.empty((len(at), embedder.layers - 1, embedder.dim), np.float32)
    words = np.empty((len(at), 2, half), np.float32)
    word_bags = np.empty((len(at), 1, half), np.float32)
    top_bags = np.empty((len(at), 1, embedder.dim), np.float32)
    first_use = first_token = 0
    for passage, embedding in zip(passages, embeddings, strict=True):
        own, tokens = slice(first_use, first_use + len(passage.uses)), embedding.vectors
        # An unwritten morpheme, such as 하 in 먹으래, can start where the next passage does.
        local = (rows[own] - first_token).clip(0, len(embedding.offsets) - 1)
        first, last = tokens[1:, local[:, :2]].transpose(2, 1, 0, 3)
        np.add(first, last, out=layers[own])
        words[own] = tokens[0, local[:, 2:], :half]
        weights = _bag_weights(local[:, :1], local[:, 1:2], embedding.offsets, passage.morphemes)
        word_bags[own, 0], top_bags[own, 0] = weights @ tokens[0, :, :half], weights @ tokens[-1]
        first_use, first_token = own.stop, first_token + len(embedding.offsets)
    words[at[:, 2:] < 0] = 0
    parts = (layers, words, word_bags, top_bags)
    for part in parts:
        part /= np.sqrt(np.einsum("upd,upd->up", part, part)).clip(min=1e-12)[..., None]
    layers[:, -1] *= _TOP_LAYER_WEIGHT
    splits_alike = [offsets[rows[:, 0], 0] == at[:, 0], offsets[rows[:, 1], 1] == at[:, 1] + 1]
    shape = np.column_stack([shapes, *splits_alike, rows[:, 0] == rows[:, 1]])
    return np.hstack([part.reshape(len(at), -1) for part in parts]), shape.astype(np.float32)


def _bag_weights(
    first: Ids, last: Ids, offsets: Sequence[tuple[int, int]], morphemes: list[Morpheme]
) -> Floats:
    """(uses, tokens): how much each content word counts, given each use's first and last token."""
    content_starts = {m.start for m in morphemes if m.tag in _CONTENT_TAGS}
    is_content = np.array([start in content_starts for start, _ in offsets])
    tokens = np.arange(len(offsets))
    distances = np.maximum(first - tokens, tokens - last).astype(np.float32)
    return np.where(is_content & (distances > 0), _BAG_DECAY**distances, 0)


def collocations(use: Use, morphemes: list[Morpheme]) -> dict[int, float]:
    """The morphemes around a use as hashed features of its lemma, each with its strength."""
    before, after = _neighbours(use, morphemes)
    second_before = morphemes[use.first - 2] if use.first >= 2 else _NO_MORPHEME
    second_after = morphemes[use.last + 2] if use.last + 2 < len(morphemes) else _NO_MORPHEME
    content_before, content_after = _nearest_content(use, morphemes)
    joined_before, joined_after = before.end >= use.start, 0 <= after.start <= use.end
    features = {
        f"tag {use.tag}": 1.0,
        f"-1 {before.form} {before.tag}": 1.0,
        f"+1 {after.form} {after.tag}": 1.0,
        f"-1 {before.tag} {joined_before}": 0.7,
        f"+1 {after.tag} {joined_after}": 0.7,
        f"-2 {second_before.form}": 0.5,
        f"+2 {second_after.form}": 0.5,
        f"< {content_before.form}": 1.0,
        f"> {content_after.form}": 1.0,
    }
    nearby = morphemes[max(use.first - _BAG_REACH, 0) : use.first]
    nearby += morphemes[use.last + 1 : use.last + 1 + _BAG_REACH]
    features |= {m.form: 0.6 for m in nearby if m.tag in _CONTENT_TAGS}
    lemma = zlib.crc32(" ".join(use.headword).encode())
    return {zlib.crc32(name.encode(), lemma): strength for name, strength in features.items()}


def _neighbours(use: Use, morphemes: list[Morpheme]) -> tuple[Morpheme, Morpheme]:
    before = morphemes[use.first - 1] if use.first else _NO_MORPHEME
    return before, morphemes[use.last + 1] if use.last + 1 < len(morphemes) else _NO_MORPHEME


def _nearest_content(use: Use, morphemes: list[Morpheme]) -> tuple[Morpheme, Morpheme]:
    before = reversed(morphemes[max(use.first - _BAG_REACH, 0) : use.first])
    after = morphemes[use.last + 1 : use.last + 1 + _BAG_REACH]
    return (
        next((m for m in before if m.tag in _CONTENT_TAGS), _NO_MORPHEME),
        next((m for m in after if m.tag in _CONTENT_TAGS), _NO_MORPHEME),
    )


def _shape(use: Use, morphemes: list[Morpheme]) -> list[float]:
    before, after = _neighbours(use, morphemes)
    shape = [float(use.tag == tag) for tag in USE_TAGS]
    for neighbour, joined in (
        (before, before.end >= use.start),
        (after, 0 <= after.start <= use.end),
    ):
        kind = [0.0] * _KIND_COUNT
        kind[_kind_of(neighbour.tag)] = 1.0
        shape += [
            *kind,
            joined,
            joined and len(neighbour.form) == 1,
            neighbour.log_probability / 10,
        ]
    lemma, word_class = use.headword
    one_syllable = len(lemma) == 1 + (word_class == "verb")
    return [*shape, one_syllable, use.first < use.last, morphemes[use.first].log_probability / 10]


@cache
def _kind_of(tag: str) -> int:
    kinds = (kind for prefix, kind in _NEIGHBOUR_KINDS.items() if tag.startswith(prefix))
    return next(kinds, _KIND_COUNT - 1)
